import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { quoteText } from '../../dist/src/common/sql.js';
import { withDuckdb } from '../bare/duckdb.mjs';

export const BIG_ROWS = 5_000_000;

const pick = (seed, count) => `CAST(hash(n * 8 + ${seed}) % ${count} AS BIGINT)`;

/** Eight columns of the kinds that people have. The same `count` gives the same rows. */
const sales = (count) => `SELECT n AS id, ${pick(1, 100_000)} AS customer_id, 'region ' || ${pick(2, 12)} AS region,
    'product ' || ${pick(3, 2000)} AS product, 1 + ${pick(4, 20)} AS quantity,
    CAST(${pick(5, 50_000)} / 100 AS DECIMAL(10, 2)) AS price,
    TIMESTAMP '2024-01-01' + to_seconds(${pick(6, 31_536_000)}) AS sold_at, ${pick(7, 20)} = 0 AS returned
  FROM range(${count}) AS t(n)`;

const TABLES = {
  small: sales(100),
  million: sales(1_000_000),
  big: sales(BIG_ROWS),
  huge: sales(10 * BIG_ROWS),
  customers: `SELECT n AS customer_id, 'segment ' || ${pick(0, 8)} AS segment FROM range(100000) AS t(n)`,
};

/** The files that both sides read. Each is made once, and a folder of them can serve many runs. */
export class Inputs {
  #folder;

  constructor(folder) {
    this.#folder = folder;
  }

  async file(name, write) {
    const path = join(this.#folder, name);
    if (existsSync(path)) return path;
    await mkdir(this.#folder, { recursive: true });
    const partial = join(this.#folder, `partial-${name}`);
    await write(partial);
    await rename(partial, path);
    return path;
  }

  table(name, format = 'parquet') {
    const write = (path) => withDuckdb({}, (duckdb) => duckdb.rows(`COPY (${TABLES[name]}) TO ${quoteText(path)}`));
    return this.file(`${name}.${format}`, write);
  }

  /** Parquet files, by their tables' names. */
  async tables(...names) {
    const files = {};
    for (const name of names) files[name] = await this.table(name);
    return files;
  }
}
