import type { SortKey } from '../schema/shape.ts';
import type { Relation } from './relation.ts';

/** Rows that are equal in the keys stay in their order, and nulls come last. */
export function sortRelation(relation: Relation, keys: SortKey[]): Relation {
  if (keys.length === 0) return relation;
  const { from, columns } = relation;
  const selected = columns.map(({ sql }, index) => `${sql} AS s${index}`);
  const order = keys.map(
    ({ name, descending }) => `s${columns.findIndex((column) => column.name === name)}${descending ? ' DESC' : ''}`,
  );
  return {
    ...relation,
    from: `(SELECT *, row_number() OVER () AS ordinal FROM (SELECT ${selected.join(', ')} FROM ${from}))
      ORDER BY ${order.join(', ')}, ordinal`,
    columns: columns.map((column, index) => ({ ...column, sql: `s${index}` })),
  };
}
