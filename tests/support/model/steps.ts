import { tableFromArrays, tableToIPC } from 'apache-arrow';
import { inline } from '../agent.ts';
import { refuse } from './memory.ts';

/** Few, so that steps meet each other's datasets. */
export const NAMES = ['a', 'b', 'c', 'd', 'scratch.a'];
const TYPES = { id: 'integer', v: 'integer', w: 'integer' };

/**
 * Each draws a step: `expect` applies it to the model, and `send` to the server. They must both fail with one code,
 * or the reply must have the fields that `expect` gave.
 */
const STEPS = {
  remember(random, memory) {
    const [name, mode] = [random.pick(NAMES), random.pick(['create', 'replace', 'append', 'append'])];
    const rows = someRows(random);
    const args = { ...targeted('name', name), source: inline(rows), types: TYPES, mode };
    return tool('remember_dataset', args, () => memory.write(name, mode, (held) => ({ rows: [...held, ...rows] })));
  },

  upsert(random, memory) {
    const name = usuallyLive(random, memory);
    const rows = someRows(random).map(({ id, v, w }) =>
      memory.live.has(name) && random.chance(0.5) ? { id, v } : { id, v, w },
    );
    if (random.chance(0.1)) rows.push({ ...rows[0], id: null });
    const types = rows.some((row) => 'w' in row) ? TYPES : { id: TYPES.id, v: TYPES.v };
    const merge = (held) => {
      const byId = new Map(rows.map((row) => [row.id, row]));
      if (byId.has(null) || byId.size < rows.length) refuse('bad_data');
      const added = rows.filter(({ id }) => !held.some((row) => row.id === id));
      const updated = held.map((row) => ({ ...row, ...byId.get(row.id) }));
      return { rows: [...updated, ...added.map((row) => ({ w: null, ...row }))] };
    };
    const args = { name, source: inline(rows), types, mode: 'upsert', key: ['id'] };
    return tool('remember_dataset', args, () => memory.write(name, 'upsert', merge));
  },

  ingest(random, memory) {
    const [name, mode] = [random.pick(NAMES), random.pick(['create', 'replace', 'append'])];
    const rows = someRows(random).map((row) => ({ ...row, w: row.w ?? 0 }));
    const columns = Object.keys(TYPES).map((column) => [column, Int32Array.from(rows, (row) => row[column])]);
    return {
      text: `ingest stream ${JSON.stringify({ name, mode, rows })}`,
      expect: () => memory.write(name, mode, (held) => ({ rows: [...held, ...rows] })),
      async send({ agent }) {
        const { stream_url: url } = await agent.call('open_ingest_stream', { name, mode });
        const body = tableToIPC(tableFromArrays(Object.fromEntries(columns)));
        const response = await fetch(url, { method: 'PUT', body });
        if (!response.ok) throw new Error(await response.text());
        return response.json();
      },
    };
  },

  derive(random, memory) {
    const [name, mode] = [random.pick(NAMES), random.pick(['create', 'append', ...Array(5).fill('replace')])];
    // Mostly from earlier names, which makes chains. The rest make cycles.
    const earlier = NAMES.slice(0, NAMES.indexOf(name)).filter((other) => memory.live.has(other));
    const draw = () => (earlier.length > 0 && random.chance(0.7) ? random.pick(earlier) : usuallyLive(random, memory));
    const sources = [...new Set([draw(), draw()])].map((source) => ({
      name: source,
      version: random.chance(0.12) ? someVersion(random, memory, source) : undefined,
    }));
    // What a stale descendant hands down depends on whether upkeep has removed the versions that it read.
    const isUncertain = (found) =>
      found && found.name !== name && memory.isStale(found) && memory.descendsFrom(found, memory.live.get(name));
    if (!memory.retains && sources.some((source) => isUncertain(memory.live.get(source.name)))) return STEPS.gc();
    const shift = random.below(100);
    const union = sources.map((source) => `SELECT * FROM ${written(source)}`).join(' UNION ALL ');
    const sql = `SELECT id, ((sum(v) + ${shift}) % 1000)::integer AS v, max(w) AS w FROM (${union}) GROUP BY id`;
    const args = { ...targeted('new_name', name), sql, mode };
    return tool('derive_dataset', args, () => memory.derive(name, mode, sources, (rows) => totals(rows, shift)));
  },

  update(random, memory) {
    const [name, bound] = [usuallyLive(random, memory), random.below(6)];
    const rename = random.chance(0.4) ? random.pick(NAMES) : undefined;
    const tags = random.chance(0.3) ? [`tag${bound}`] : undefined;
    // A null makes the predicate neither true nor false, and the row stays.
    const deletes = random.chance(0.6) ? ({ w }) => w !== null && w < bound : undefined;
    const args = { name, rename, tags, delete_where: deletes && `w < ${bound}` };
    return tool('update_dataset', args, () => memory.update(name, { rename, tags, deletes }));
  },

  restore(random, memory) {
    const name = (random.chance(0.5) && memory.forgotten.at(-1)?.name) || usuallyLive(random, memory);
    const version = random.chance(0.4) ? someVersion(random, memory, name) : undefined;
    return tool('restore_dataset', { name, version }, () => memory.restore(name, version));
  },

  refresh(random, memory) {
    const stale = [...memory.live.values()].filter((dataset) => memory.isStale(dataset));
    const name = stale.length > 0 && random.chance(0.9) ? random.pick(stale).name : random.pick(NAMES);
    return tool('refresh_dataset', { name }, () => ({ refreshed: memory.refresh(name) }));
  },

  forget(random, memory) {
    const name = random.pick(NAMES);
    // With no retention, whether a forgotten dataset is still there to purge depends on when upkeep last ran.
    const purge = random.chance(0.4) && (memory.retains || memory.live.has(name));
    return tool('forget_dataset', { name, purge }, () => memory.forget(name, purge));
  },

  readVersion(random, memory) {
    const name = usuallyLive(random, memory);
    const version = someVersion(random, memory, name);
    const sql = `SELECT id, v, w FROM ${written({ name, version })} ORDER BY ALL`;
    const rows = () => sorted(memory.version(memory.get(name), version).rows);
    return tool('query_memory', { sql, limit: 1000 }, () => ({ rows: rows() }));
  },

  gc: () => ({ text: 'gc', expect: () => ({ failures: [] }), send: ({ gc }) => gc() }),
};

const KINDS = [...Object.keys(STEPS), 'remember', 'derive', 'derive', 'refresh', 'update', 'restore'];

export function nextStep(random, memory) {
  return STEPS[memory.live.size === 0 ? 'remember' : random.pick(KINDS)](random, memory);
}

/** As `ORDER BY ALL` gives them. */
export function sorted(rows) {
  const last = Number.MAX_SAFE_INTEGER;
  const ordered = rows.toSorted((a, b) => a.id - b.id || a.v - b.v || (a.w ?? last) - (b.w ?? last));
  return ordered.map(({ id, v, w }) => [id, v, w]);
}

function tool(name, args, expect) {
  return { text: `${name} ${JSON.stringify(args)}`, expect, send: ({ agent }) => agent.call(name, args) };
}

function someRows(random) {
  const row = () => ({ id: random.below(10), v: random.below(1000), w: random.chance(0.25) ? null : random.below(10) });
  return Array.from({ length: 1 + random.below(4) }, row);
}

function totals(rows, shift) {
  return [...new Set(rows.map(({ id }) => id))].map((id) => {
    const group = rows.filter((row) => row.id === id);
    const known = group.flatMap(({ w }) => w ?? []);
    return { id, v: group.reduce((sum, { v }) => sum + v, shift) % 1000, w: known.length ? Math.max(...known) : null };
  });
}

function usuallyLive(random, memory) {
  return random.pick(random.chance(0.92) ? [...memory.live.keys()] : NAMES);
}

/** Sometimes one past the latest. */
function someVersion(random, memory, name) {
  const latest = memory.live.get(name)?.versions.length ?? 1;
  return random.chance(0.3) ? latest : 1 + random.below(latest + 1);
}

function targeted(field, name) {
  return name.startsWith('scratch.')
    ? { [field]: name.slice('scratch.'.length), target: 'scratch' }
    : { [field]: name };
}

function written({ name, version }) {
  return version === undefined ? name : name.replace(/\w+$/, `"$&@${version}"`);
}
