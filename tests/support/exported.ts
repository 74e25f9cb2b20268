import { tableFromIPC } from 'apache-arrow';
import { readParquet } from 'parquet-wasm/node';

/** Strict RFC 4180 rows, the header first. An empty cell is null unless it is quoted, which CSV libraries do not tell. */
export function csvRows(bytes) {
  const text = bytes.toString();
  const cell = /(?:"((?:[^"]+|"")*)"|([^",\r\n]*))(,|\r?\n)/y;
  const rows = [];
  let row = [];
  while (cell.lastIndex < text.length) {
    const start = cell.lastIndex;
    const match = cell.exec(text);
    if (!match) throw new Error(`Malformed CSV: ${text.slice(start, start + 80)}`);
    const [, quoted, plain, end] = match;
    row.push(quoted?.replaceAll('""', '"') ?? (plain || null));
    if (end === ',') continue;
    rows.push(row);
    row = [];
  }
  return rows;
}

/** A Parquet file as an Arrow table, through a reader that shares no code with either engine. */
export function parquetTable(bytes) {
  return tableFromIPC(readParquet(bytes).intoIPCStream());
}
