import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Call, onAbort, shuttingDown } from '../common/call.ts';
import { CisternError } from '../common/errors.ts';
import { newId } from '../common/ids.ts';
import type { Settings } from '../settings/settings.ts';
import type { Disk } from '../store/disk.ts';
import { isFullDisk } from '../store/full-disk.ts';
import { settleCold } from './cold.ts';
import { canRewrite, hasRoom, loadTables } from './condition.ts';
import type { Driver, QuerySettings, Statement } from './driver.ts';
import { writeColdConfig } from './embedded/cold-config.ts';
import { EmbeddedDriver } from './embedded/driver.ts';
import { explain, refusalOf, tiersDiskFull } from './errors.ts';
import { FairQueue } from './fair-queue.ts';
import { migrateTiers, signTiers } from './migrate.ts';
import { type Fact, type Place, Remembered } from './remembered.ts';
import { settleTables } from './table-settings.ts';

const KILL_REPEAT_MS = 200;
const SERVER_SLOTS = 16;
/** Both engines take 64 statements at once, and inserts and checks pass the queue. */
const MOST_RUNNING = 48;
const OWN_WORK = '';
const ROOM_POLL_MS = 1000;
/** Replaced parts take up to four seconds to give their room back. */
const MOST_POLLS_WITHOUT_ROOM = 6;

/** A tenant's call, which waits its turn, or the signal of work that is Cistern's own. */
export type Asker = Call | AbortSignal;

type Work<Result> = (driver: Driver, statement: Statement) => Promise<Result>;

export interface SelectResult<Row> {
  rows: Row[];
  /** As ClickHouse counts them. */
  rowsRead: number;
  bytesRead: number;
}

/** The tier store. It opens on first use, and again after a failure. Every error is fit to show to a caller. */
export class Clickhouse {
  readonly #settings: Settings;
  readonly #folder: string;
  readonly #disk?: Disk;
  readonly #installId?: string;
  readonly #queue: FairQueue;
  readonly #remembered = new Remembered();
  #commands = 0;
  /** Stands for the time since the last command ended, or the engine started. */
  #calm = { hasNoRewrites: false };
  #opening?: Promise<Driver>;
  #closed = false;

  constructor(settings: Settings, folder: string, { disk, installId }: { disk?: Disk; installId?: string } = {}) {
    this.#settings = settings;
    this.#folder = folder;
    this.#disk = disk;
    this.#installId = installId;
    // One statement can keep every core busy, so more of them at once only slow the next tenant's.
    const slots = settings.clickhouseUrl ? SERVER_SLOTS : Math.max(2, availableParallelism());
    this.#queue = new FairQueue(Math.min(slots, MOST_RUNNING / 2), MOST_RUNNING);
  }

  async select<Row>(sql: string, asker?: Asker, settings: QuerySettings = {}): Promise<SelectResult<Row>> {
    const text = await this.#use(sql, asker, settings, (driver, statement) => driver.run(statement, 'JSON'));
    const { data, statistics } = JSON.parse(text);
    return { rows: data, rowsRead: statistics?.rows_read ?? 0, bytesRead: statistics?.bytes_read ?? 0 };
  }

  /** For a statement that writes. */
  async command(sql: string, asker?: Asker, settings: QuerySettings = {}): Promise<void> {
    this.#checkRoom();
    const rewritten = /^ALTER TABLE (\w+) (?:DELETE|UPDATE) /.exec(sql)?.[1];
    this.#commands += 1;
    this.#forget();
    try {
      if (rewritten) return await this.#rewrite(rewritten, sql, asker, settings);
      await this.#use(sql, asker, settings, (driver, statement) => driver.run(statement));
      callOf(asker)?.changed();
    } finally {
      this.#commands -= 1;
      this.#forget();
    }
  }

  /**
   * What `find` learns of one place's rows, kept until they are written to. Gives nothing where the caller must read them
   * itself, as always with a server, which has other writers.
   */
  async remembered<Value>(place: Place, key: string, find: () => Promise<Fact<Value>>): Promise<Value | undefined> {
    if (this.#settings.clickhouseUrl) return undefined;
    await this.#open();
    if (this.#commands > 0) return undefined;
    return this.#remembered.get(place, key, async () => {
      const calm = this.#calm;
      // A rewrite outlives a command that failed, and the engine's restart.
      calm.hasNoRewrites ||= (await this.select('SELECT 1 FROM system.mutations WHERE NOT is_done')).rows.length === 0;
      return calm.hasNoRewrites ? find() : undefined;
    });
  }

  async toFile(sql: string, format: string, path: string, asker?: Asker, settings: QuerySettings = {}): Promise<void> {
    // A write that fails ends the embedded engine.
    this.#disk?.checkAnyRoom();
    const forLarge = { output_format_parallel_formatting: 1, ...settings };
    return this.#use(sql, asker, forLarge, (driver, statement) => driver.toFile(statement, format, path));
  }

  async insert(table: string, rows: object[], settings: QuerySettings = {}): Promise<void> {
    if (rows.length === 0) return;
    this.#checkRoom();
    const driver = await this.#open();
    // ClickHouse refuses half a surrogate pair, and with it the rows of other calls.
    const lines = rows.map((row) =>
      JSON.stringify(row, (_, value) => (typeof value === 'string' ? value.toWellFormed() : value)),
    );
    const inserted = driver.insert(table, lines.join('\n'), settings);
    await inserted
      .finally(() => this.#remembered.forgetPlacesOf(table, rows))
      .catch((cause: unknown) => {
        if (refusalOf(cause)) throw explain(cause);
        const full = isFullDisk(explain(cause)) ? `${tiersDiskFull().message} ` : '';
        const message = `${full}ClickHouse did not confirm the write. The rows are either stored or absent.`;
        throw new CisternError('outcome_unknown', message, 'Search for them, or retry with the same idempotency_key.', {
          cause,
        });
      });
  }

  async database(): Promise<string> {
    return (await this.#open()).database;
  }

  /** Whether there can be any rows, without starting the embedded engine to find out. */
  async inUse(): Promise<boolean> {
    return this.#settings.clickhouseUrl !== undefined || existsSync(this.#folder);
  }

  /** Rejects unless every table can be read and written. It does not make an embedded store that nobody has used. */
  async check(): Promise<void> {
    if (!(await this.inUse())) return;
    const driver = await this.#open();
    const writable = await loadTables(driver)
      .then(() => hasRoom(driver))
      .catch((error: unknown) => Promise.reject(explain(error)));
    if (!writable) throw tiersDiskFull();
    this.#checkRoom();
  }

  async close(): Promise<void> {
    this.#closed = true;
    await (await this.#opening?.catch(() => undefined))?.close();
  }

  #forget(): void {
    this.#remembered.forgetAll();
    this.#calm = { hasNoRewrites: false };
  }

  #checkRoom(): void {
    if (!this.#settings.clickhouseUrl) this.#disk?.checkRoom();
  }

  /** A rewrite that ClickHouse has accepted goes on without its caller, once there is room. */
  async #rewrite(table: string, sql: string, asker: Asker | undefined, settings: QuerySettings): Promise<void> {
    await this.#use(sql, asker, settings, async (driver, statement) => {
      if (!(await canRewrite(driver, table))) throw tiersDiskFull();
      callOf(asker)?.changed();
      const done = driver.run(statement).then(() => true);
      for (let misses = 0; !(await Promise.race([done, sleep(ROOM_POLL_MS, false, { ref: false })])); ) {
        misses = (await canRewrite(driver, table)) ? 0 : misses + 1;
        if (misses < MOST_POLLS_WITHOUT_ROOM) continue;
        await driver.runAtOnce(killOf(statement.id));
        throw tiersDiskFull();
      }
    });
  }

  async #open(): Promise<Driver> {
    if (this.#closed) throw shuttingDown();
    const opening = this.#opening ?? this.#disk?.during('half', () => this.#connect()) ?? this.#connect();
    this.#opening = opening;
    const forget = (): void => {
      if (this.#opening === opening) this.#opening = undefined;
    };
    const driver = await opening.catch((error: unknown) => {
      forget();
      throw explain(error);
    });
    if (driver.usable) return driver;
    forget();
    return this.#open();
  }

  async #connect(): Promise<Driver> {
    const { clickhouseUrl, queryTimeoutSeconds, coldAfterDays } = this.#settings;
    // The repairs of a start may change rows.
    this.#forget();
    if (!clickhouseUrl) await writeColdConfig(this.#folder, this.#settings);
    const driver = clickhouseUrl
      ? await (await import('./server/driver.ts')).ServerDriver.open(clickhouseUrl, queryTimeoutSeconds)
      : await EmbeddedDriver.open(this.#folder);
    // A table that failed to load stays so until the embedded engine starts again, which the next use does.
    await migrateTiers(driver)
      .then(() => loadTables(driver))
      // The embedded engine would put a cut-off definition in place of a table's sound one.
      .then(async () => {
        if (!clickhouseUrl && this.#disk?.exhausted) return;
        await settleTables(driver, !clickhouseUrl);
        await settleCold(driver, coldAfterDays);
      })
      .catch((error: unknown) => driver.close().then(() => Promise.reject(error)));
    // Reads must work on a full disk, and the next start signs.
    if (this.#installId && !this.#disk?.full) await signTiers(driver, this.#installId).catch(() => {});
    return driver;
  }

  async #use<Result>(
    sql: string,
    asker: Asker | undefined,
    settings: QuerySettings,
    work: Work<Result>,
  ): Promise<Result> {
    const signal = signalOf(asker);
    return this.#queue.run(callOf(asker)?.tenant.id ?? OWN_WORK, signal, () => this.#run(sql, signal, settings, work));
  }

  async #run<Result>(
    sql: string,
    signal: AbortSignal | undefined,
    settings: QuerySettings,
    work: Work<Result>,
  ): Promise<Result> {
    const driver = await this.#open();
    signal?.throwIfAborted();
    const id = newId();
    // A closed connection does not stop a statement, and one kill may come before it has started.
    let killing: NodeJS.Timeout | undefined;
    const startKilling = (): void => {
      killing ??= setInterval(() => driver.runAtOnce(killOf(id)).catch(() => {}), KILL_REPEAT_MS);
    };
    const stopListening = signal && onAbort(signal, startKilling);
    const deadline = setTimeout(startKilling, this.#settings.queryTimeoutSeconds * 1000);
    try {
      return await work(driver, { id, sql, settings });
    } catch (error) {
      signal?.throwIfAborted();
      if (killing) throw new CisternError('timeout', 'The tier query took too long, and was stopped.', 'Narrow it.');
      throw explain(error);
    } finally {
      stopListening?.();
      clearTimeout(deadline);
      clearInterval(killing);
    }
  }
}

function killOf(id: string): Statement {
  return { id: newId(), sql: `KILL QUERY WHERE startsWith(query, '/* ${id} */') ASYNC`, settings: {} };
}

function callOf(asker?: Asker): Call | undefined {
  return asker instanceof AbortSignal ? undefined : asker;
}

function signalOf(asker?: Asker): AbortSignal | undefined {
  return asker instanceof AbortSignal ? asker : asker?.signal;
}
