import type { Call } from '../../common/call.ts';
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
import type { LocalTable, StagedTable } from '../../schema/table.ts';
import type { ColumnType } from '../../schema/types.ts';
import type { Workers } from '../../workers/workers.ts';

/** What changes, at any depth. */
export interface Rewrite {
  name?(name: string): string | undefined;
  /** DuckDB SQL for a flat value. */
  value?(sql: string, type: ColumnType): string;
}

/** Has a worker write a table's rows again, in order, as files that last until the call ends. */
export async function rewriteTable(
  workers: Workers,
  table: LocalTable,
  rewrite: Rewrite,
  call: Call,
): Promise<StagedTable> {
  const selected = table.columns.map(
    ({ name, type }) =>
      `${valueSql(`t.${quoteName(name)}`, type, rewrite)} AS ${quoteName(rewrite.name?.(name) ?? name)}`,
  );
  const rows = { kind: 'query' as const, sql: `SELECT ${selected.join(', ')} FROM t`, views: [{ name: 't', table }] };
  return workers.run('writeTable', { rows, directory: await workers.stagingFolder(call) }, call);
}

function valueSql(sql: string, type: ColumnType, rewrite: Rewrite): string {
  switch (type.kind) {
    case 'array':
      return transformList(sql, valueSql(ITEM, type.element, rewrite));
    case 'map':
      return transformMap(sql, valueSql(ITEM_KEY, type.key, rewrite), valueSql(ITEM_VALUE, type.value, rewrite));
    case 'row':
      return rebuildRow(
        sql,
        type.fields.map((field, index) => ({
          name: rewrite.name?.(field.name) ?? field.name,
          sql: valueSql(fieldAt(sql, index), field.type, rewrite),
        })),
      );
    default:
      return rewrite.value?.(sql, type) ?? sql;
  }
}
