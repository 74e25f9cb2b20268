import { quoteName } from '../../common/sql.ts';
import {
  fieldAt,
  ITEM,
  ITEM_KEY,
  ITEM_VALUE,
  rebuildRow,
  transformList,
  transformMap,
} from '../../relations/nested-sql.ts';
import type { Relation } from '../../relations/relation.ts';
import { scanTable } from '../../relations/scan.ts';
import type { ColumnType } from '../../schema/types.ts';
import type { ResultRows } from '../rows.ts';

/** Gives another engine's result its order and its names again. */
export function resultRelation({ table, columns, warnings }: ResultRows): Relation {
  const written = table.columns.map(({ name }) => quoteName(name));
  const order = written[columns.length];
  return {
    from: order ? `(SELECT * FROM ${scanTable(table)} ORDER BY ${order})` : scanTable(table),
    columns: columns.map((column, index) => ({ ...column, sql: withFieldNames(written[index] ?? '', column.type) })),
    warnings,
  };
}

function withFieldNames(sql: string, type: ColumnType): string {
  switch (type.kind) {
    case 'array':
      return transformList(sql, withFieldNames(ITEM, type.element));
    case 'map':
      return transformMap(sql, withFieldNames(ITEM_KEY, type.key), withFieldNames(ITEM_VALUE, type.value));
    case 'row':
      return rebuildRow(
        sql,
        type.fields.map(({ name, type: inner }, index) => ({ name, sql: withFieldNames(fieldAt(sql, index), inner) })),
      );
    default:
      return sql;
  }
}
