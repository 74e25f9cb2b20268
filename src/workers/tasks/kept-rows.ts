/** A kept result is a spool as Parquet: one line of JSON a row, so that a value reads the same on every page. */

import { quoteText } from '../../common/sql.ts';
import { buildPage } from '../../formats/preview/build.ts';
import type { Page, Spool, Window } from '../../formats/preview/page.ts';
import { pathList, scanParquet } from '../../relations/scan.ts';
import type { Session } from '../../relations/session.ts';

export interface KeptFile {
  path: string;
  rows: number;
  sizeBytes: number;
}

/** With `earlier`, its rows keep their places, and the spool's other rows follow them. */
export async function keepRows(session: Session, spool: Spool, earlier?: string): Promise<KeptFile> {
  const path = `${spool.path}.parquet`;
  const lineBytes = Math.max(2 * spool.longestLine, 2 ** 16);
  // JSON holds no control character, so each line is one cell.
  const lines = `read_csv(${pathList([spool.path])}, columns = {line: 'VARCHAR'}, delim = chr(1), quote = '', escape = '',
    header = false, auto_detect = false, hive_partitioning = false, max_line_size = ${lineBytes})`;
  const select = earlier ? followedBy(scanParquet([earlier]), lines) : `FROM ${lines}`;
  const [[, count, sizeBytes] = []] = await session.rows(
    `COPY (${select}) TO ${quoteText(path)} (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 4096, RETURN_STATS)`,
  );
  return { path, rows: Number(count) - 1, sizeBytes: Number(sizeBytes) };
}

/** Equal rows cannot be told apart, so of each value it drops as many as were kept before. */
function followedBy(earlier: string, later: string): string {
  return `SELECT line FROM (
      SELECT 0 AS part, file_row_number AS position, line FROM ${earlier}
      UNION ALL
      SELECT 1, position, line
      FROM (SELECT line, row_number() OVER () AS position FROM ${later})
      LEFT JOIN (SELECT line, count(*) AS kept FROM ${earlier} GROUP BY line) USING (line)
      QUALIFY row_number() OVER (PARTITION BY line ORDER BY position) > coalesce(kept, 0)
    ) ORDER BY part, position`;
}

export async function keptPage(session: Session, path: string, { limit, offset }: Window): Promise<Page> {
  const read = async (first: number, last: number): Promise<string[]> => {
    const sql = `SELECT line FROM ${scanParquet([path])} WHERE file_row_number BETWEEN ${first} AND ${last}`;
    return (await session.rows(sql)).map(String);
  };
  const [columns = ''] = await read(0, 0);
  const lines = await read(offset + 1, offset + limit + 1);
  return buildPage(
    JSON.parse(columns),
    lines.map((line) => JSON.parse(line)),
    limit,
  );
}
