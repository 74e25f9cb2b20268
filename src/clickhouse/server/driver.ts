import { createWriteStream } from 'node:fs';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import {
  type ClickHouseClient,
  type ClickHouseClientConfigOptions,
  ClickHouseLogLevel,
  createClient,
} from '@clickhouse/client';
import { BASE_SETTINGS, type Driver, type QuerySettings, type Statement } from '../driver.ts';
import { identifier } from '../sql.ts';

const CONNECTIONS = 64;
const SPARE_CONNECTIONS = 4;

/** A ClickHouse server. The path of its URL names the database. */
export class ServerDriver implements Driver {
  readonly usable = true;
  readonly database: string;
  readonly #client: ClickHouseClient;
  readonly #spare: ClickHouseClient;

  private constructor(address: string, timeoutSeconds: number, entered: boolean) {
    const { origin, username, password, pathname } = new URL(address);
    this.database = decodeURIComponent(pathname.slice(1)) || 'cistern';
    const config: ClickHouseClientConfigOptions = {
      url: origin,
      username: decodeURIComponent(username) || 'default',
      password: decodeURIComponent(password),
      database: entered ? this.database : undefined,
      application: 'cistern',
      request_timeout: timeoutSeconds * 1000,
      log: { level: ClickHouseLogLevel.OFF },
      // An error after the first bytes would otherwise end a result that looks whole.
      clickhouse_settings: { ...BASE_SETTINGS, wait_end_of_query: 1 },
    };
    this.#client = createClient({ ...config, max_open_connections: CONNECTIONS });
    this.#spare = createClient({ ...config, max_open_connections: SPARE_CONNECTIONS });
  }

  /** Connects without entering the database, which may not exist. */
  static outside(address: string, timeoutSeconds: number): ServerDriver {
    return new ServerDriver(address, timeoutSeconds, false);
  }

  static async open(address: string, timeoutSeconds: number): Promise<ServerDriver> {
    const first = ServerDriver.outside(address, timeoutSeconds);
    await first.#client
      .command({ query: `CREATE DATABASE IF NOT EXISTS ${identifier(first.database)}` })
      .finally(() => first.close());
    return new ServerDriver(address, timeoutSeconds, true);
  }

  async run(statement: Statement, format?: string): Promise<string> {
    return text(await this.#exec(statement, format));
  }

  runAtOnce({ sql, settings }: Statement): Promise<unknown> {
    return this.#spare.command({ query: sql, clickhouse_settings: settings });
  }

  async insert(table: string, lines: string, settings: QuerySettings): Promise<void> {
    const query = `INSERT INTO ${table} FORMAT JSONEachRow`;
    const values = Readable.from([Buffer.from(lines)], { objectMode: false });
    await text((await this.#client.exec({ query, values, clickhouse_settings: settings })).stream);
  }

  async toFile(statement: Statement, format: string, path: string): Promise<void> {
    await pipeline(await this.#exec(statement, format), createWriteStream(path));
  }

  async close(): Promise<void> {
    await Promise.all([this.#client.close(), this.#spare.close()]);
  }

  async #exec({ id, sql, settings }: Statement, format?: string): Promise<Readable> {
    const query = `/* ${id} */ ${sql}${format ? `\nFORMAT ${format}` : ''}`;
    return (await this.#client.exec({ query, clickhouse_settings: settings })).stream;
  }
}
