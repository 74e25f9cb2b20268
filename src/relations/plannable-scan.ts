import { quoteName } from '../common/sql.ts';
import type { LocalTable } from '../schema/table.ts';
import { childrenOf, duckdbType } from '../schema/types.ts';
import { pathList, scanParquet, scanTable } from './scan.ts';
import type { Session } from './session.ts';

/**
 * DuckDB plans a scan by field id as one row without statistics, and then joins the wrong way round. So columns are
 * read by name wherever the files' names say the same as their ids.
 */
export async function plannableScan(session: Session, table: LocalTable): Promise<string> {
  const { columns, paths, foreign, byPosition } = table;
  // Another engine may have renamed the fields within a column.
  const foreignNested = foreign && columns.some(({ type }) => childrenOf(type).length > 0);
  if (paths.length === 0 || byPosition || foreignNested) return scanTable(table);
  const names = await namesById(session, paths);
  const selected = columns.map(({ id, name, type }) => {
    const stored = names.get(id);
    return stored && `CAST(${quoteName(stored)} AS ${duckdbType(type)}) AS ${quoteName(name)}`;
  });
  if (!selected.every(Boolean)) return scanTable(table);
  return `(SELECT ${selected.join(', ')} FROM ${scanParquet(paths, `union_by_name = ${paths.length > 1}`)})`;
}

/** Only the ids that have one name in all the files, which nothing else has in any letter case. */
async function namesById(session: Session, paths: string[]): Promise<Map<number, string>> {
  const rows = await session.rows(
    `SELECT field_id, name FROM (SELECT DISTINCT field_id, name FROM parquet_schema(${pathList(paths)}))
     QUALIFY count(*) OVER (PARTITION BY field_id) = 1 AND count(*) OVER (PARTITION BY lower(name)) = 1`,
  );
  return new Map(rows.map(([id, name]) => [Number(id), String(name)]));
}
