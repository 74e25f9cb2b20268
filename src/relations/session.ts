import { mkdir } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { dirname } from 'node:path';
import {
  type DuckDBConnection,
  type DuckDBDataChunk,
  DuckDBInstance,
  type DuckDBMaterializedResult,
  type DuckDBPreparedStatement,
  type DuckDBResult,
  type DuckDBValue,
} from '@duckdb/node-api';
import { quoteText } from '../common/sql.ts';

/** All that one tenant's engine may touch. */
export interface Confinement {
  directories: string[];
  spillDirectory: string;
  memoryLimitMb: number;
}

/** What each thread holds cannot spill, so one for every core would exhaust a small share on a large machine. */
const THREAD_MEMORY_MB = 125;

const SETTINGS = {
  autoinstall_known_extensions: 'false',
  autoload_known_extensions: 'false',
  allow_community_extensions: 'false',
  allow_persistent_secrets: 'false',
  // The operating system caches these files already, and an idle tenant must hold no memory.
  enable_external_file_cache: 'false',
  // With I/O threads, a COPY whose query fails while a write is pending can wait for ever.
  async_threads: '0',
  // Models write `x -> x + 1` far more often than `lambda x: x + 1`.
  lambda_syntax: 'ENABLE_SINGLE_ARROW',
};

/** One tenant's locked DuckDB instance. It runs one statement at a time: parallel calls on a connection mix results. */
export class Session {
  readonly connection: DuckDBConnection;
  readonly #instance: DuckDBInstance;
  #anySelect: DuckDBPreparedStatement | undefined;

  private constructor(instance: DuckDBInstance, connection: DuckDBConnection) {
    this.#instance = instance;
    this.connection = connection;
  }

  static async open({ directories, spillDirectory, memoryLimitMb }: Confinement): Promise<Session> {
    // DuckDB makes the spill folder when it first needs it, but not that folder's parents.
    await mkdir(dirname(spillDirectory), { recursive: true });
    const instance = await DuckDBInstance.create(':memory:', {
      ...SETTINGS,
      memory_limit: `${memoryLimitMb}MiB`,
      threads: String(Math.max(1, Math.min(availableParallelism(), Math.floor(memoryLimitMb / THREAD_MEMORY_MB)))),
      temp_directory: spillDirectory,
    });
    const connection = await instance.connect();
    // Where a query has no column `user`, the built-in macro of that name would answer instead of an error.
    await connection.run(`
      CREATE MACRO "user"(x) AS x;
      SET TimeZone = 'UTC';
      SET enable_progress_bar = true;
      SET enable_progress_bar_print = false;
      SET Calendar = 'gregorian';
      SET allowed_directories = [${directories.map(quoteText).join(', ')}];
      SET enable_external_access = false;
      SET lock_configuration = true`);
    return new Session(instance, connection);
  }

  async run(sql: string): Promise<void> {
    (await this.connection.run(sql)).closeSync();
  }

  /** All the rows of a small result. */
  async rows(sql: string, parameters?: DuckDBValue[]): Promise<DuckDBValue[][]> {
    return chunksOf(await this.connection.run(sql, parameters)).flatMap((chunk) => chunk.getRows());
  }

  /** Only a prepared statement can stream, and one over files is planned twice. As a parameter, it is planned once. */
  async stream(select: string): Promise<DuckDBResult> {
    this.#anySelect ??= await this.connection.prepare('FROM query($1)');
    this.#anySelect.bindVarchar(1, select);
    return this.#anySelect.stream();
  }

  close(): void {
    this.#anySelect?.destroySync();
    this.connection.closeSync();
    this.#instance.closeSync();
  }
}

/** Fetching them instead would take a turn of the thread pool for each. */
export function chunksOf(result: DuckDBMaterializedResult): DuckDBDataChunk[] {
  return Array.from({ length: result.chunkCount }, (_, index) => result.getChunk(index));
}
