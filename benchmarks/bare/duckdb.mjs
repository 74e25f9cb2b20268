import { DuckDBInstance } from '@duckdb/node-api';
import { quoteText } from '../../dist/src/common/sql.js';

/** DuckDB in this process, with its own defaults, and a view of each Parquet file. */
export async function withDuckdb(files, use) {
  const instance = await DuckDBInstance.create();
  const connection = await instance.connect();
  const rows = async (sql) => (await connection.runAndReadAll(sql)).getRowsJson();
  try {
    for (const [name, path] of Object.entries(files)) await rows(`CREATE VIEW ${name} AS FROM ${quoteText(path)}`);
    return await use({ rows });
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}
