import { type ChildProcess, fork } from 'node:child_process';
import { createRequire } from 'node:module';
import { CisternError } from '../../common/errors.ts';
import type { Driver, QuerySettings, Statement } from '../driver.ts';
import { literal } from '../sql.ts';
import { DATABASE, type EngineAnswer, type EngineRequest, FAILED_WRITE } from './protocol.ts';
import { removeBrokenParts, removeHalfWritten } from './repair.ts';

/** Each running statement takes one of Node's I/O threads. */
const THREADS = '64';

/** chdb, in a process of its own. */
export class EmbeddedDriver implements Driver {
  readonly database = DATABASE;
  usable = true;
  readonly #child: ChildProcess;
  readonly #ended: Promise<void>;
  readonly #waiting = new Map<number, (answer: EngineAnswer) => void>();
  #lastId = 0;
  #whyStopped = 'The embedded engine stopped.';

  private constructor(folder: string) {
    const withoutSecrets = Object.entries(process.env).filter(([name]) => !name.startsWith('CISTERN_'));
    this.#child = fork(createRequire(import.meta.url).resolve('#clickhouse-worker'), [folder], {
      env: { ...Object.fromEntries(withoutSecrets), TZ: 'UTC', UV_THREADPOOL_SIZE: THREADS },
      execArgv: [],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.#child.on('message', (answer: EngineAnswer) => {
      if (answer.id === FAILED_WRITE) this.#whyStopped = 'The embedded engine stopped: No space left on device.';
      this.#waiting.get(answer.id)?.(answer);
    });
    this.#child.on('error', () => this.#child.kill('SIGKILL'));
    this.#ended = new Promise((resolve) => {
      this.#child.once('close', () => {
        this.usable = false;
        for (const [id, settle] of this.#waiting) settle({ id, error: this.#whyStopped });
        resolve();
      });
    });
  }

  static async open(folder: string): Promise<EmbeddedDriver> {
    await removeHalfWritten(folder);
    const driver = new EmbeddedDriver(folder);
    try {
      await driver.#answer(0);
      await removeBrokenParts(folder);
      return driver;
    } catch (cause) {
      await driver.close();
      if (!/Cannot find (package|module)|prebuilt|platform|native/i.test(String(cause))) throw cause;
      throw new CisternError(
        'unavailable',
        'The embedded ClickHouse engine, chdb, is not installed. Datasets work without it.',
        'The operator can run `npm install chdb` beside Cistern on Linux or macOS, or set CISTERN_CLICKHOUSE_URL.',
        { cause },
      );
    }
  }

  run({ id, sql, settings }: Statement, format?: string): Promise<string> {
    return this.#ask({ sql: `/* ${id} */ ${sql}`, settings, format });
  }

  async insert(table: string, lines: string, settings: QuerySettings): Promise<void> {
    await this.#ask({ sql: table, lines, settings });
  }

  async toFile(statement: Statement, format: string, path: string): Promise<void> {
    await this.run({ ...statement, sql: `${statement.sql} INTO OUTFILE ${literal(path)} TRUNCATE FORMAT ${format}` });
  }

  /** Every insert is on disk before it is answered, so there is nothing to flush. */
  close(): Promise<void> {
    this.#child.kill('SIGKILL');
    return this.#ended;
  }

  #ask(request: Omit<EngineRequest, 'id'>): Promise<string> {
    if (!this.usable) return Promise.reject(new Error(this.#whyStopped));
    this.#lastId += 1;
    this.#child.send({ ...request, id: this.#lastId });
    return this.#answer(this.#lastId);
  }

  #answer(id: number): Promise<string> {
    return new Promise((resolve, reject) => {
      this.#waiting.set(id, ({ text = '', error }) => {
        this.#waiting.delete(id);
        if (error === undefined) resolve(text);
        else reject(new Error(error));
      });
    });
  }
}
