import { randomInt, randomUUID } from 'node:crypto';

/** A query must be able to show all of a dataset's rows. */
const MOST_ROWS = 400;

/** Each gives a call, and the rows after it. Every write changes several rows, so that half of one would show. */
const WRITES = {
  append(name, rows) {
    const added = newRows(rows);
    return remember(name, added, { mode: 'append' }, [...rows, ...added]);
  },
  replace(name) {
    const added = newRows([]);
    return remember(name, added, { mode: 'replace' }, added);
  },
  upsert(name, rows) {
    const changed = [...rows.filter(([id]) => id % 3 === 0).map(([id]) => [id, randomInt(1e6)]), ...newRows(rows)];
    return remember(name, changed, { mode: 'upsert', key: ['id'] }, [...new Map([...rows, ...changed])]);
  },
  delete(name, rows) {
    const remainder = rows[randomInt(rows.length)][0] % 4;
    const args = { name, delete_where: `id % 4 = ${remainder}` };
    return { tool: 'update_dataset', args, rows: rows.filter(([id]) => id % 4 !== remainder) };
  },
  // Its parts write files one after another, and the old `v` is left behind in them.
  edit(name, rows) {
    const parity = rows[randomInt(rows.length)][0] % 2;
    const args = { name, set: { v: 'v + 1' }, where: `id % 2 = ${parity}`, add_columns: { twice: 'v % 1000 * 2' } };
    const columns = { types: { twice: 'double' }, rename_columns: { v: 'old', twice: 'v' }, drop_columns: ['old'] };
    const edited = rows.map(([id, v]) => [id, ((v + (id % 2 === parity ? 1 : 0)) % 1000) * 2]);
    return { tool: 'update_dataset', args: { ...args, ...columns }, rows: edited };
  },
  derive(name, rows) {
    const args = { new_name: name, sql: `SELECT id, v + 1 AS v FROM ${name}`, mode: 'replace' };
    return { tool: 'derive_dataset', args, rows: rows.map(([id, v]) => [id, v + 1]) };
  },
  // With no retention, only the latest version is kept. The new one names files that upkeep is looking at.
  restore: (name, rows, version) => ({ tool: 'restore_dataset', args: { name, version }, rows }),
  forget: (name) => ({ tool: 'forget_dataset', args: { name, purge: randomInt(2) === 0 }, rows: null }),
};

/** Mostly appends, so that there are small files to compact. */
const KINDS = [...Object.keys(WRITES), 'upsert', 'edit', 'edit', ...Array(12).fill('append')];

/** A random write to a dataset whose `state` is `{version, rows}` or null, and its state `after` that. */
export function nextWrite(name, state) {
  const { version, rows: held } = state ?? { version: 0, rows: [] };
  const kind = held.length === 0 || held.length > MOST_ROWS ? 'replace' : KINDS[randomInt(KINDS.length)];
  const { tool, args, rows } = WRITES[kind](name, held, version);
  return { tool, args: { ...args, idempotency_key: randomUUID() }, after: rows && { version: version + 1, rows } };
}

function newRows(rows) {
  const last = rows.at(-1)?.[0] ?? 0;
  return Array.from({ length: randomInt(2, 12) }, (_, index) => [last + 1 + index, randomInt(1e6)]);
}

function remember(name, sent, options, rows) {
  const source = { kind: 'inline', records: sent.map(([id, v]) => ({ id, v })) };
  return { tool: 'remember_dataset', args: { name, source, ...options }, rows };
}
