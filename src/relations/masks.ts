import { quoteText } from '../common/sql.ts';
import type { SortKey } from '../schema/shape.ts';
import { withoutNewFields } from '../schema/shared-type.ts';
import { type Column, type ColumnType, childrenOf, duckdbType } from '../schema/types.ts';
import { exactCast } from './exact-cast.ts';
import { fieldAt, ITEM, ITEM_KEY, ITEM_VALUE, rebuildRow, transformList, transformMap } from './nested-sql.ts';
import type { Relation, RelationColumn } from './relation.ts';
import { sortRelation } from './sort.ts';

const TEXT: ColumnType = { kind: 'varchar' };
const HASH_LENGTH = 32;
const MOST_SHOWN = 4;

export interface Masking {
  /** Of the relation's columns, in order, with the types that they had when they were shared. */
  columns: (Column & { mask?: 'null' | 'hash' | 'partial' })[];
  secret: string;
  /** Set where their own order could tell of something that is not shown. These keys come first, then every column. */
  order?: SortKey[] | undefined;
}

/** The rows as a share shows them. */
export function masked(relation: Relation, { columns: granted, secret, order }: Masking): Relation {
  const columns = relation.columns.flatMap((column, index): RelationColumn | [] => {
    const { name, type: then, mask } = granted[index] as Masking['columns'][number];
    const type = withoutNewFields(column.type, then);
    if (!type) return [];
    const sql = exactCast(`(${column.sql})`, column.type, type);
    if (mask === 'null') return { name, type, sql: `CAST(NULL AS ${duckdbType(type)})` };
    if (!mask) return { name, type, sql };
    const spelled = exactCast(`(${withPlainZeros(`(${sql})`, type)})`, type, TEXT);
    // A number keeps its hash when its column gains decimals.
    const text =
      type.kind === 'decimal' && type.scale > 0 && mask === 'hash' ? `rtrim(rtrim(${spelled}, '0'), '.')` : spelled;
    // A short value shows a third of itself at most, and the stars do not give its length away.
    const partial = `'***' || right(${text}, least(${MOST_SHOWN}, length(${text}) // 3))`;
    return { name, type: TEXT, sql: mask === 'hash' ? keyed(text, secret) : partial };
  });
  const shown = { from: relation.from, columns, warnings: [] };
  if (!order) return shown;
  const first = order.filter((key) => columns.some(({ name }) => name === key.name));
  const rest = columns.filter(({ name }) => !first.some((key) => key.name === name));
  return sortRelation(shown, [...first, ...rest.map(({ name }) => ({ name, descending: false }))]);
}

/** 0.0 and -0.0 are equal, but are spelled differently. */
function withPlainZeros(sql: string, type: ColumnType): string {
  if (!holdsFloats(type)) return sql;
  if (type.kind === 'array') return transformList(sql, withPlainZeros(ITEM, type.element));
  if (type.kind === 'map')
    return transformMap(sql, withPlainZeros(ITEM_KEY, type.key), withPlainZeros(ITEM_VALUE, type.value));
  if (type.kind !== 'row') return `CASE WHEN ${sql} = 0 THEN abs(${sql}) ELSE ${sql} END`;
  const fields = type.fields.map((field, at) => ({ ...field, sql: withPlainZeros(fieldAt(sql, at), field.type) }));
  return rebuildRow(sql, fields);
}

function holdsFloats(type: ColumnType): boolean {
  return type.kind === 'real' || type.kind === 'double' || childrenOf(type).some((child) => holdsFloats(child.type));
}

/** The second round keeps one hash from being extended into another. */
function keyed(text: string, secret: string): string {
  return `left(sha256(${quoteText(secret)} || sha256(${quoteText(secret)} || ${text})), ${HASH_LENGTH})`;
}
