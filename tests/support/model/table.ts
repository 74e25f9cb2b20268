import { isDeepStrictEqual } from 'node:util';
import { expect } from 'vitest';
import { runCommand } from '../server.ts';
import { seededRandom } from './random.ts';

/** One dataset through every kind of write, beside a model of its versions. A version has `columns` and `rows`. */

const PROMOTED = 5_000_000_000;

function withRows(head, records) {
  const columns = [...new Set([...head.columns, ...records.flatMap(Object.keys)])];
  return { columns, rows: [...head.rows, ...records] };
}

const WRITES = {
  async append({ agent, head, fresh }) {
    const records = [fresh(), fresh()];
    await agent.remember('t', records, { mode: 'append' });
    return withRows(head, records);
  },
  async appendMany({ agent, head, fresh, publish }) {
    for (let count = 0; count < 8; count += 1) head = await publish(await WRITES.append({ agent, head, fresh }));
  },
  async addColumn({ agent, head, fresh, random }) {
    const records = [{ ...fresh(), [random.pick(['a', 'b', 'c'])]: 1 + random.below(9) }];
    await agent.remember('t', records, { mode: 'append' });
    return withRows(head, records);
  },
  async widen({ agent, head, fresh, random }) {
    const records = [{ ...fresh(), v: random.pick([PROMOTED, 0.5]) }];
    await agent.remember('t', records, { mode: 'append' });
    return withRows(head, records);
  },
  async appendQuery({ agent, head, fresh }) {
    const { id } = fresh();
    const selected = head.columns.map((name) => (name === 'id' ? `CAST(${id} AS integer) AS id` : name));
    const first = head.rows.toSorted((a, b) => a.id - b.id)[0];
    const sql = `SELECT ${selected.join(', ')} FROM t WHERE id = ${first?.id ?? -1}`;
    await agent.call('derive_dataset', { new_name: 't', sql, mode: 'append' });
    return withRows(head, first ? [{ ...first, id }] : []);
  },
  async upsert({ agent, head, fresh, random }) {
    const [changed, added] = [{ id: random.pick(head.rows)?.id ?? -1, v: random.below(100) }, fresh()];
    await agent.remember('t', [changed, added], { mode: 'upsert', key: ['id'] });
    const rows = head.rows.map((row) => (row.id === changed.id ? { ...row, ...changed } : row));
    return withRows({ ...head, rows }, head.rows.length > 0 ? [added] : [changed, added]);
  },
  async delete({ agent, head, random }) {
    const remainder = random.below(3);
    await agent.call('update_dataset', { name: 't', delete_where: `id % 3 = ${remainder}` });
    const rows = head.rows.filter(({ id }) => id % 3 !== remainder);
    return rows.length < head.rows.length ? { ...head, rows } : undefined;
  },
  async dropAndReorder({ agent, head, random }) {
    const dropped = random.pick(['v', 'a', 'b', 'c']);
    const columns = head.columns.filter((name) => name !== dropped).toReversed();
    await agent.call('derive_dataset', { new_name: 't', sql: `SELECT ${columns.join(', ')} FROM t`, mode: 'replace' });
    return { columns, rows: head.rows.map(({ [dropped]: _, ...row }) => row) };
  },
  async replace({ agent, fresh }) {
    const records = [fresh(), fresh(), fresh()];
    await agent.remember('t', records, { mode: 'replace', types: { id: 'integer', v: 'integer' } });
    return withRows({ columns: [], rows: [] }, records);
  },
  async restore({ agent, versions, random, tables }) {
    const version = random.pick([...versions.keys()]);
    const before = await agent.call('inspect_dataset', { name: 't' });
    const after = await agent.call('restore_dataset', { name: 't', version });
    if (!isDeepStrictEqual(before.schema, after.schema) || version < tables.start) tables.mayChange = true;
    return versions.get(version);
  },
  async forgetAndRestore({ agent, head }) {
    await agent.call('forget_dataset', { name: 't' });
    await agent.call('restore_dataset', { name: 't' });
    return head;
  },
  async keepCurrent({ agent, dropPast }) {
    await agent.call('forget_dataset', { name: 't', purge: true, keep_current: true });
    dropPast();
  },
  async expire({ expire, dropPast }) {
    if (!expire) return;
    await expire();
    dropPast();
  },
};

/** Decimals and doubles are spelled in several ways, and every value here is a number. */
const sorted = (rows) =>
  rows
    .map((row) => row.map((value) => (value === null ? null : Number(value))))
    .sort((a, b) => (String(a) < String(b) ? -1 : 1));

export const normal = ({ columns, rows }) => ({ columns, rows: sorted(rows) });

const asTable = ({ columns, rows }) =>
  normal({ columns, rows: rows.map((row) => columns.map((name) => row[name] ?? null)) });

/** Each snapshot's operation, counts and manifest must tell exactly how it differs from the one before. */
export function expectTrueHistory(snapshots) {
  for (const [index, snapshot] of snapshots.entries()) {
    const { operation, summary, files } = snapshot;
    const paths = (of, ...statuses) =>
      of.files.flatMap(([status, path]) => (statuses.includes(status) ? path : [])).sort();
    const records = (wanted) => files.reduce((sum, [status, , count]) => sum + (status === wanted ? count : 0), 0);
    expect(Number(summary['total-records'])).toBe(snapshot.rows.length);
    expect(Number(summary['added-records'] ?? 0)).toBe(records('ADDED'));
    const parent = snapshots[index - 1];
    if (!parent) continue;
    const [before, after] = [paths(parent, 'ADDED', 'EXISTING'), paths(snapshot, 'ADDED', 'EXISTING')];
    expect(snapshot.parent).toBe(parent.id);
    expect(paths(snapshot, 'ADDED')).toEqual(after.filter((path) => !before.includes(path)));
    expect(paths(snapshot, 'DELETED')).toEqual(before.filter((path) => !after.includes(path)));
    expect(Number(summary['deleted-records'] ?? 0)).toBe(records('DELETED'));
    if (operation === 'append') expect(paths(snapshot, 'DELETED')).toEqual([]);
    if (operation === 'delete') expect(paths(snapshot, 'ADDED')).toEqual([]);
    if (operation === 'replace') expect(normal(snapshot)).toEqual(normal(parent));
  }
}

export async function expireAllPast(server) {
  const { status, stderr } = await runCommand({ ...server.env, CISTERN_RETENTION_DAYS: '0' }, ['gc']);
  expect(status, stderr).toBe(0);
}

/**
 * Runs each kind of write `rounds` times, in a seeded order. `agents` take turns by chance. After each write `readHistory`,
 * the agents and each of `readers` must give the model's rows.
 */
export async function checkTableModel({ seed, rounds, agents, readHistory, readers = [], expire }) {
  const random = seededRandom(seed);
  const versions = new Map();
  const operations = new Set();
  /** Only a restore that undoes a widening, or that reaches back before such a one, may begin a new Iceberg table. */
  const tables = { uuid: undefined, start: 1, mayChange: true };
  let [latest, lastId] = [0, 0];
  const fresh = () => ({ id: ++lastId, v: random.below(100) });
  const dropPast = () => {
    for (const number of versions.keys()) if (number < latest) versions.delete(number);
  };
  const publish = async (version) => {
    versions.set(++latest, version);
    return version;
  };
  await publish(await WRITES.replace({ agent: agents[0], fresh }));
  const { table_ident: ident } = await agents[0].call('inspect_dataset', { name: 't' });

  const waiting = Array.from({ length: rounds }, () => Object.keys(WRITES)).flat();
  while (waiting.length > 0) {
    const [kind] = waiting.splice(random.below(waiting.length), 1);
    const scene = {
      agent: random.pick(agents),
      head: versions.get(latest),
      versions,
      random,
      fresh,
      publish,
      dropPast,
      tables,
      expire,
    };
    const version = await WRITES[kind](scene);
    if (version) await publish(version);

    const [expected, table] = [asTable(versions.get(latest)), await readHistory(ident)];
    expect(normal(table), kind).toEqual(expected);
    for (const read of readers) expect(sorted(await read(ident)), kind).toEqual(expected.rows);
    for (const agent of agents) {
      expect(normal(await agent.call('query_memory', { sql: 'SELECT * FROM t', limit: 1000 })), kind).toEqual(expected);
    }
    expectTrueHistory(table.snapshots);
    const own = table.snapshots.filter(({ operation }) => operation !== 'replace');
    for (const snapshot of own) expect(normal(snapshot), kind).toEqual(asTable(versions.get(snapshot.id)));
    if (table.uuid !== tables.uuid) {
      expect(tables.mayChange, kind).toBe(true);
      Object.assign(tables, { uuid: table.uuid, start: tables.uuid ? latest : 1 });
    }
    tables.mayChange = false;
    for (const { operation } of table.snapshots) operations.add(operation);
  }
  expect([...operations]).toEqual(expect.arrayContaining(['append', 'overwrite', 'replace']));
}
