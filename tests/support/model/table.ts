import { expect } from 'vitest';
import { runCommand } from '../server.ts';
import { seededRandom } from './random.ts';
import { WRITES } from './table-writes.ts';

/** One dataset through every kind of write, beside a model of its versions. */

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
 * the agents and each of `readers` must give the model's rows, at each version that the table's metadata lists.
 */
export async function checkTableModel({ seed, rounds, agents, readHistory, readers = [], expire }) {
  const random = seededRandom(seed);
  const versions = new Map();
  const operations = new Set();
  /** Only a restore that undoes a widening, or that reaches back before such a one, may begin a new Iceberg table. */
  const tables = { uuid: undefined, start: 1, mayChange: true };
  let [latest, lastId, lastRead] = [0, 0, 0];
  const fresh = () => ({ id: ++lastId, v: random.below(100) });
  const dropPast = () => {
    for (const number of versions.keys()) if (number < latest) versions.delete(number);
  };
  const source = [];
  const publish = (version) => {
    versions.set(++latest, version);
    return version;
  };
  publish(await WRITES.replace({ agent: agents[0], fresh }));
  const { table_ident: ident } = await agents[0].call('inspect_dataset', { name: 't' });

  const waiting = Array.from({ length: rounds }, () => Object.keys(WRITES)).flat();
  while (waiting.length > 0) {
    const [kind] = waiting.splice(random.below(waiting.length), 1);
    const scene = {
      agent: random.pick(agents),
      head: versions.get(latest),
      versions,
      latest: () => latest,
      source,
      random,
      fresh,
      publish,
      dropPast,
      tables,
      expire,
    };
    const version = await WRITES[kind](scene);
    if (version) publish(version);

    const [expected, table] = [asTable(versions.get(latest)), await readHistory(ident)];
    expect(normal(table), kind).toEqual(expected);
    for (const agent of agents) {
      expect(normal(await agent.call('query_memory', { sql: 'SELECT * FROM t', limit: 1000 })), kind).toEqual(expected);
    }
    expectTrueHistory(table.snapshots);
    const own = table.snapshots.filter(({ operation }) => operation !== 'replace');
    for (const snapshot of own) expect(normal(snapshot), kind).toEqual(asTable(versions.get(snapshot.id)));
    for (const { id } of own.filter((snapshot) => snapshot.id > lastRead)) {
      for (const read of readers) expect(sorted(await read(ident, id)), kind).toEqual(asTable(versions.get(id)).rows);
    }
    lastRead = latest;
    if (table.uuid !== tables.uuid) {
      expect(tables.mayChange, kind).toBe(true);
      Object.assign(tables, { uuid: table.uuid, start: tables.uuid ? latest : 1 });
    }
    tables.mayChange = false;
    // The oldest may live on only as a compaction.
    const kept = [...versions.keys()]
      .filter((number) => number >= tables.start)
      .slice(1)
      .slice(-10);
    expect(
      own.map(({ id }) => id),
      kind,
    ).toEqual(expect.arrayContaining(kept));
    for (const { operation } of table.snapshots) operations.add(operation);
  }
  expect([...operations]).toEqual(expect.arrayContaining(['append', 'overwrite', 'replace']));
}
