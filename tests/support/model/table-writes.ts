import { isDeepStrictEqual } from 'node:util';

/**
 * Each makes one kind of write to the dataset `t`, and gives the version that the model then expects. A version has `columns`,
 * `rows`, the `former` names of columns, and while a refresh can rebuild it, `steps`: functions from one table to the next.
 */

const PROMOTED = 5_000_000_000;
const NAMES = ['v', 'a', 'b', 'c'];
const TYPES = { id: 'integer', v: 'integer' };

/** A former name lasts while its column does, and until another column takes it. */
function table(columns, rows, former = []) {
  return { columns, rows, former: former.filter(([old, now]) => columns.includes(now) && !columns.includes(old)) };
}

function renamed(row, nameOf) {
  return Object.fromEntries(Object.entries(row).map(([name, value]) => [nameOf(name), value]));
}

/** Records under the names of the columns that they land in. */
function landed({ former }, records) {
  const taken = new Set(records.flatMap(Object.keys));
  const names = new Map();
  for (const name of [...taken]) {
    const now = former.find(([old]) => old === name)?.[1];
    names.set(name, now && !taken.has(now) ? now : name);
    taken.add(names.get(name));
  }
  return records.map((record) => renamed(record, (name) => names.get(name)));
}

function withRows(head, given) {
  const records = landed(head, given);
  const columns = [...new Set([...head.columns, ...records.flatMap(Object.keys)])];
  return table(columns, [...head.rows, ...records], head.former);
}

function withColumns({ rows, former }, columns) {
  return table(
    columns,
    rows.map((row) => Object.fromEntries(columns.map((name) => [name, row[name]]))),
    former,
  );
}

const afterStep = (head, step) => ({ ...step(head), steps: head.steps && [...head.steps, step] });

/** A call that changes nothing makes no version, and so no step. */
async function edit({ agent, head, latest }, args, step) {
  const { version } = await agent.call('update_dataset', { name: 't', ...args });
  return version > latest() ? afterStep(head, step) : undefined;
}

const someColumn = ({ head, random }) => random.pick(head.columns.filter((name) => name !== 'id'));
const freeName = ({ head, random }) => random.pick(NAMES.filter((name) => !head.columns.includes(name)));

const STEPS = {
  async appendQuery({ agent, head, fresh }) {
    const { id } = fresh();
    const selected = head.columns.map((name) => (name === 'id' ? `CAST(${id} AS integer) AS id` : name));
    const copied = head.rows[0]?.id ?? -1;
    const sql = `SELECT ${selected.join(', ')} FROM t WHERE id = ${copied}`;
    await agent.call('derive_dataset', { new_name: 't', sql, mode: 'append' });
    return afterStep(head, (held) =>
      withRows(
        held,
        held.rows.flatMap((row) => (row.id === copied ? { ...row, id } : [])),
      ),
    );
  },
  async upsertQuery(scene) {
    const column = someColumn(scene);
    if (!column) return;
    const sql = `SELECT id, id % 7 AS ${column} FROM t WHERE id % 2 = 0`;
    await scene.agent.call('derive_dataset', { new_name: 't', sql, mode: 'upsert', key: ['id'] });
    const changed = (row) => (row.id % 2 === 0 ? { ...row, [column]: row.id % 7 } : row);
    return afterStep(scene.head, (held) => ({ ...held, rows: held.rows.map(changed) }));
  },
  async dropAndReorder({ agent, head, random }) {
    const dropped = random.pick(NAMES);
    const columns = head.columns.filter((name) => name !== dropped).toReversed();
    await agent.call('derive_dataset', { new_name: 't', sql: `SELECT ${columns.join(', ')} FROM t`, mode: 'replace' });
    return afterStep(head, (held) => withColumns(held, columns));
  },
  delete(scene) {
    const remainder = scene.random.below(3);
    const step = (held) => ({ ...held, rows: held.rows.filter(({ id }) => id % 3 !== remainder) });
    return edit(scene, { delete_where: `id % 3 = ${remainder}` }, step);
  },
  set(scene) {
    const [column, remainder] = [someColumn(scene), scene.random.below(2)];
    const changed = (row) => (row.id % 2 === remainder ? { ...row, [column]: (row[column] ?? 0) + row.id } : row);
    const args = { set: { [column]: `coalesce(${column}, 0) + id` }, where: `id % 2 = ${remainder}` };
    return column && edit(scene, args, (held) => ({ ...held, rows: held.rows.map(changed) }));
  },
  add(scene) {
    const name = freeName(scene);
    const step = ({ columns, rows, former }) =>
      table(
        [...columns, name],
        rows.map((row) => ({ ...row, [name]: row.id * 2 })),
        former,
      );
    return name && edit(scene, { add_columns: { [name]: 'id * 2' } }, step);
  },
  retype(scene) {
    const [column, type] = [someColumn(scene), scene.random.pick(['double', 'decimal(20,1)'])];
    return column && edit(scene, { types: { [column]: type } }, (held) => held);
  },
  rename(scene) {
    const [from, to] = [someColumn(scene), freeName(scene)];
    const nameOf = (name) => (name === from ? to : name);
    const step = ({ columns, rows, former }) =>
      table(
        columns.map(nameOf),
        rows.map((row) => renamed(row, nameOf)),
        [...former.map(([old, now]) => [old, nameOf(now)]), [from, to]],
      );
    return from && to && edit(scene, { rename_columns: { [from]: to } }, step);
  },
  drop(scene) {
    const column = someColumn(scene);
    const step = (held) =>
      withColumns(
        held,
        held.columns.filter((name) => name !== column),
      );
    return column && edit(scene, { drop_columns: [column] }, step);
  },
  sort: (scene) => edit(scene, { sort_by: [someColumn(scene) ?? 'id desc'] }, (held) => held),
};

export const WRITES = {
  ...STEPS,
  async append({ agent, head, fresh }) {
    const records = [fresh(), fresh()];
    await agent.remember('t', records, { mode: 'append' });
    return withRows(head, records);
  },
  async appendMany({ agent, head, fresh, publish }) {
    for (let count = 0; count < 8; count += 1) head = publish(await WRITES.append({ agent, head, fresh }));
  },
  async appendColumn({ agent, head, fresh, random }) {
    const records = [{ ...fresh(), [random.pick(['a', 'b', 'c'])]: 1 + random.below(9) }];
    await agent.remember('t', records, { mode: 'append' });
    return withRows(head, records);
  },
  async widen({ agent, head, fresh, random }) {
    const records = [{ ...fresh(), v: random.pick([PROMOTED, 0.5]) }];
    await agent.remember('t', records, { mode: 'append' });
    return withRows(head, records);
  },
  async upsert({ agent, head, fresh, random }) {
    const records = [{ id: random.pick(head.rows)?.id ?? -1, v: random.below(100) }, fresh()];
    await agent.remember('t', records, { mode: 'upsert', key: ['id'] });
    const [changed] = landed(head, records);
    const rows = head.rows.map((row) => (row.id === changed.id ? { ...row, ...changed } : row));
    return withRows({ ...head, rows }, records.slice(head.rows.length > 0 ? 1 : 0));
  },
  async replace({ agent, head, fresh }) {
    const records = [fresh(), fresh(), fresh()];
    await agent.remember('t', records, { mode: 'replace', types: TYPES });
    return table(['id', 'v'], records, head?.former);
  },
  /** Derives it if need be, takes a few steps, and then gives its source more rows. */
  async refresh(scene) {
    const { agent, fresh, random, source, publish } = scene;
    const grow = async () => {
      const records = [fresh(), fresh(), fresh()];
      await agent.remember('source', records, { mode: 'append', types: TYPES });
      source.push(...records);
    };
    let { head } = scene;
    if (!head.steps) {
      await grow();
      await agent.call('derive_dataset', { new_name: 't', sql: 'SELECT id, v FROM source', mode: 'replace' });
      head = publish({ ...table(['id', 'v'], [...source], head.former), steps: [] });
    }
    for (let count = 0; count < 4; count += 1) {
      const version = await random.pick(Object.values(STEPS))({ ...scene, head });
      if (version) head = publish(version);
    }
    await grow();
    await agent.call('refresh_dataset', { name: 't' });
    const { rows } = head.steps.reduce((held, step) => step(held), table(['id', 'v'], [...source]));
    return { ...head, rows };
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
  async keepCurrent({ agent, head, versions, latest, dropPast }) {
    await agent.call('forget_dataset', { name: 't', purge: true, keep_current: true });
    versions.set(latest(), table(head.columns, head.rows));
    dropPast();
  },
  async expire({ expire, dropPast }) {
    if (!expire) return;
    await expire();
    dropPast();
  },
};
