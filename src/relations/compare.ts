import { uniqueNames } from '../schema/names.ts';
import type { ColumnPair } from '../schema/shape.ts';
import type { LocalTable } from '../schema/table.ts';
import { type ColumnType, childrenOf, duckdbType } from '../schema/types.ts';
import { stageTable } from './copy.ts';
import { alwaysFits, exactCast } from './exact-cast.ts';
import type { RelationColumn, Workspace } from './relation.ts';
import { scanNumbered, scanTable } from './scan.ts';

const TEXT: ColumnType = { kind: 'varchar' };
const COUNT: ColumnType = { kind: 'bigint' };
const KINDS = ['added', 'removed', 'changed'];

export interface Comparison {
  /** The columns that both sides have. There is at least one. */
  pairs: ColumnPair[];
  /** The files that only one side has. */
  oldPaths: string[];
  newPaths: string[];
  /** Indexes in `pairs`. */
  key: number[];
  /** Of each kind of change. */
  mostExamples: number;
}

export type RowChanges = { added: number; removed: number; changed: number };

/** Counts the rows in which two sides differ. The examples say in their first column what became of each row. */
export async function compareRows(
  workspace: Workspace,
  comparison: Comparison,
): Promise<{ rows: RowChanges; examples: LocalTable }> {
  const { key, mostExamples } = comparison;
  const differing = await stageDiffering(workspace, comparison);
  // Without a key each distinct row is a group of its own, which never has both sides.
  const group = key.length > 0 ? key.map((index) => `c${index}`) : ['place', 'surplus'];
  const groups = scanTable(await stageGroups(workspace, differing, group));
  const [totals = []] = await workspace.session.rows(
    `SELECT ${KINDS.map((kind) => `sum(${kind})`).join(', ')} FROM ${groups}`,
  );
  const [added = 0, removed = 0, changed = 0] = totals.map(Number);

  const firsts = KINDS.map((kind) => `(FROM ${groups} WHERE ${kind} > 0 ORDER BY first_place LIMIT ${mostExamples})`);
  const shown = `SELECT d.*, g.changed, g.first_place, sign(d.surplus) AS side, unnest(range(abs(d.surplus)))
    FROM ${scanTable(differing)} AS d JOIN (${firsts.join(' UNION ')}) AS g
    ON ${group.map((name) => `d.${name} IS NOT DISTINCT FROM g.${name}`).join(' AND ')}`;
  const judged = `(
    SELECT *, CASE WHEN rank <= changed THEN if(side > 0, 'after', 'before') ELSE if(side > 0, 'added', 'removed') END AS change
    FROM (SELECT *, row_number() OVER (PARTITION BY ${group.join(', ')}, side ORDER BY place) AS rank FROM (${shown})))`;
  const order = ['first_place', ...group, 'rank'].join(', ');
  const { names } = uniqueNames([...comparison.pairs.map(({ now }) => now.name), 'change']);
  const examples = await stageTable(workspace, {
    from: `${judged} QUALIFY row_number() OVER (PARTITION BY change ORDER BY ${order}) <= ${mostExamples}
      ORDER BY ${order}, side`,
    columns: [
      { name: names.at(-1) ?? '', type: TEXT, sql: 'change' },
      ...differing.columns.slice(0, -2).map(({ name, type }, index) => ({ name: names[index] ?? '', type, sql: name })),
    ],
    warnings: [],
  });
  return { rows: { added, removed, changed }, examples };
}

/** One row for each group, over which the window `alike` runs. DuckDB's GROUP BY runs out of memory on many long texts. */
function oneOfEach(from: string, group: string[], having = 'true'): string {
  return `${from} WINDOW alike AS (PARTITION BY ${group.join(', ')}) QUALIFY row_number() OVER alike = 1 AND ${having}`;
}

/** Counts each kind of change in each group. As many of its removed rows as it has added ones were changed. */
function stageGroups(workspace: Workspace, differing: LocalTable, group: string[]): Promise<LocalTable> {
  const [gained, lost] = ['sum(greatest(surplus, 0)) OVER alike', 'sum(greatest(-surplus, 0)) OVER alike'];
  const changed = `least(${gained}, ${lost})`;
  const counts = {
    added: `${gained} - ${changed}`,
    removed: `${lost} - ${changed}`,
    changed,
    first_place: 'min(place) OVER alike',
  };
  return stageTable(workspace, {
    from: oneOfEach(scanTable(differing), group),
    columns: [
      ...differing.columns.flatMap(({ name, type }) => (group.includes(name) ? { name, type, sql: name } : [])),
      ...Object.entries(counts).map(([name, sql]) => ({ name, type: COUNT, sql: `(${sql})::BIGINT` })),
    ],
    warnings: [],
  });
}

/** The distinct rows that one side has more often, with the `surplus` of the new side and the `place` of the first. */
function stageDiffering(workspace: Workspace, { pairs, oldPaths, newPaths }: Comparison): Promise<LocalTable> {
  const compared = pairs.map(comparable);
  const side = (which: keyof ColumnPair, paths: string[], sign: number): string =>
    `SELECT ${compared.map((column, index) => `${column[which]} AS c${index}`).join(', ')},
       ${sign} AS sign, file::BIGINT * ${2 ** 32} + position AS place
     FROM ${scanNumbered({ columns: pairs.map((pair) => pair[which]), paths })}`;
  const columns: RelationColumn[] = compared.map(({ type }, index) => ({ name: `c${index}`, type, sql: `c${index}` }));
  return stageTable(workspace, {
    from: oneOfEach(
      `(${side('old', oldPaths, -1)} UNION ALL ${side('now', newPaths, 1)})`,
      columns.map(({ sql }) => sql),
      'sum(sign) OVER alike <> 0',
    ),
    columns: [
      ...columns,
      { name: 'surplus', type: COUNT, sql: '(sum(sign) OVER alike)::BIGINT' },
      { name: 'place', type: COUNT, sql: 'min(place) OVER alike' },
    ],
    warnings: [],
  });
}

/**
 * A column with two types is compared in the one that holds both, or else as text. There a value of the looser type that
 * converts exactly is spelled as the other type spells it.
 */
function comparable({ old, now }: ColumnPair, index: number): { type: ColumnType; old: string; now: string } {
  const sql = `c${index}`;
  const holdsBoth = [now.type, old.type].find(
    (type) => type.kind !== 'varchar' && keepsParts(old.type, type) && keepsParts(now.type, type),
  );
  const type = duckdbType(old.type) === duckdbType(now.type) ? now.type : holdsBoth;
  if (type) return { type, old: exactCast(sql, old.type, type), now: exactCast(sql, now.type, type) };
  const strict = now.type.kind === 'varchar' ? old.type : now.type;
  const asText = (from: ColumnType): string => {
    const own = exactCast(sql, from, TEXT);
    if (from === strict || childrenOf(from).length > 0 || childrenOf(strict).length > 0) return own;
    return `coalesce(${exactCast(`(${exactCast(sql, from, strict)})`, strict, TEXT)}, ${own})`;
  };
  return { type: TEXT, old: asText(old.type), now: asText(now.type) };
}

/** Whether a type has only widened, or gained fields, at any depth. */
function keepsParts(from: ColumnType, to: ColumnType): boolean {
  if (childrenOf(from).length === 0) return alwaysFits(from, to);
  const parts = new Map(childrenOf(to).map(({ name, type }) => [name, type]));
  return (
    from.kind === to.kind &&
    childrenOf(from).every(({ name, type }) => parts.has(name) && keepsParts(type, parts.get(name) ?? type))
  );
}
