import { quoteName, quoteText } from '../common/sql.ts';
import type { LocalTable } from '../schema/table.ts';
import { duckdbType } from '../schema/types.ts';
import type { Relation } from './relation.ts';

/** A FROM item, without an alias, that reads a version's files in order. Columns are found by field id. */
export function scanTable({ columns, paths, byPosition }: LocalTable): string {
  if (byPosition) {
    const cast = columns.map(
      ({ name, type }, index) => `CAST(#${index + 1} AS ${duckdbType(type)}) AS ${quoteName(name)}`,
    );
    return `(SELECT ${cast.join(', ')} FROM ${scanParquet(paths)})`;
  }
  if (paths.length === 0) {
    const nulls = columns.map(({ name, type }) => `CAST(NULL AS ${duckdbType(type)}) AS ${quoteName(name)}`);
    return `(SELECT ${nulls.join(', ')} WHERE false)`;
  }
  const fields = columns.map(
    ({ id, name, type }) =>
      `${id}: {name: ${quoteText(name)}, type: ${quoteText(duckdbType(type))}, default_value: NULL}`,
  );
  return scanParquet(paths, `schema = MAP {${fields.join(', ')}}`);
}

/** The same with columns `c0`, `c1` and so on, and with each row's `file` and its `position` there, both from 0. */
export function scanNumbered(table: LocalTable): string {
  const scan = scanTable({
    ...table,
    columns: table.columns.map((column, index) => ({ ...column, name: `c${index}` })),
  });
  const [file, position] = table.paths.length > 0 ? ['file_index', 'file_row_number'] : [0, 0];
  return `(SELECT *, ${file} AS file, ${position} AS position FROM ${scan})`;
}

/** A folder named like `year=2024` must not turn into a column. */
export function scanParquet(paths: string[], ...options: string[]): string {
  return `read_parquet(${[pathList(paths), 'hive_partitioning = false', ...options].join(', ')})`;
}

/** DuckDB takes every path for a glob pattern, so a wildcard in a file's name is put in brackets. */
export function pathList(paths: string[]): string {
  return `[${paths.map((path) => quoteText(path.replace(/[*?[](?=[^/\\]*$)/g, '[$&]'))).join(', ')}]`;
}

export function tableRelation(table: LocalTable, warnings: string[] = []): Relation {
  const columns = table.columns.map(({ name, type }) => ({ name, type, sql: quoteName(name) }));
  return { from: scanTable(table), columns, warnings };
}
