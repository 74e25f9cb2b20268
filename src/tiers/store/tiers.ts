import { existsSync } from 'node:fs';
import { onAbort, shuttingDown } from '../../common/call.ts';
import { CisternError, messageOf } from '../../common/errors.ts';
import { newId } from '../../common/ids.ts';
import type { Settings } from '../../settings/settings.ts';
import type { Clickhouse, QuerySettings, Statement } from './clickhouse.ts';
import { settleCold } from './cold.ts';
import { EmbeddedClickhouse } from './embedded/clickhouse.ts';
import { writeColdConfig } from './embedded/cold-config.ts';
import { migrateTiers } from './migrate.ts';

const KILL_REPEAT_MS = 200;

export interface Selected<Row> {
  rows: Row[];
  /** As ClickHouse counts them. */
  rowsRead: number;
  bytesRead: number;
}

/** The tier store. It opens on first use, and again after a failure. Every error is fit to show to a caller. */
export class Tiers {
  readonly #settings: Settings;
  readonly #folder: string;
  #opening?: Promise<Clickhouse>;
  #closed = false;

  constructor(settings: Settings, folder: string) {
    this.#settings = settings;
    this.#folder = folder;
  }

  async select<Row>(sql: string, signal?: AbortSignal, settings?: QuerySettings): Promise<Selected<Row>> {
    const text = await this.#use(sql, signal, settings, (clickhouse, statement) => clickhouse.run(statement, 'JSON'));
    const { data, statistics } = JSON.parse(text);
    return { rows: data, rowsRead: statistics?.rows_read ?? 0, bytesRead: statistics?.bytes_read ?? 0 };
  }

  async command(sql: string, signal?: AbortSignal, settings?: QuerySettings): Promise<void> {
    await this.#use(sql, signal, settings, (clickhouse, statement) => clickhouse.run(statement));
  }

  toFile(sql: string, format: string, path: string, signal?: AbortSignal, settings?: QuerySettings): Promise<void> {
    return this.#use(sql, signal, settings, (clickhouse, statement) => clickhouse.toFile(statement, format, path));
  }

  async insert(table: string, rows: object[], settings: QuerySettings = {}): Promise<void> {
    if (rows.length === 0) return;
    const clickhouse = await this.#open();
    // ClickHouse refuses half a surrogate pair, and with it the rows of other calls.
    const lines = rows.map((row) =>
      JSON.stringify(row, (_, value) => (typeof value === 'string' ? value.toWellFormed() : value)),
    );
    await clickhouse.insert(table, lines.join('\n'), settings).catch((cause: unknown) => {
      if (refusalOf(cause)) throw explain(cause);
      const message = 'ClickHouse did not confirm the write. The rows are either stored or absent.';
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

  async check(): Promise<void> {
    await this.select('SELECT 1');
  }

  async close(): Promise<void> {
    this.#closed = true;
    await (await this.#opening?.catch(() => undefined))?.close();
  }

  async #open(): Promise<Clickhouse> {
    if (this.#closed) throw shuttingDown();
    const opening = this.#opening ?? this.#connect();
    this.#opening = opening;
    const forget = (): void => {
      if (this.#opening === opening) this.#opening = undefined;
    };
    const clickhouse = await opening.catch((error: unknown) => {
      forget();
      throw explain(error);
    });
    if (clickhouse.usable) return clickhouse;
    forget();
    return this.#open();
  }

  async #connect(): Promise<Clickhouse> {
    const { clickhouseUrl, queryTimeoutSeconds, coldAfterDays } = this.#settings;
    if (!clickhouseUrl) await writeColdConfig(this.#folder, this.#settings);
    const clickhouse = clickhouseUrl
      ? await (await import('./server/clickhouse.ts')).ServerClickhouse.open(clickhouseUrl, queryTimeoutSeconds)
      : await EmbeddedClickhouse.open(this.#folder);
    await migrateTiers(clickhouse)
      .then(() => settleCold(clickhouse, coldAfterDays))
      .catch((error: unknown) => clickhouse.close().then(() => Promise.reject(error)));
    return clickhouse;
  }

  async #use<Result>(
    sql: string,
    signal: AbortSignal | undefined,
    settings: QuerySettings | undefined,
    work: (clickhouse: Clickhouse, statement: Statement) => Promise<Result>,
  ): Promise<Result> {
    const clickhouse = await this.#open();
    signal?.throwIfAborted();
    const id = newId();
    // A closed connection does not stop a statement, and one kill may come before it has started.
    const kill = { id: newId(), sql: `KILL QUERY WHERE startsWith(query, '/* ${id} */') ASYNC`, settings: {} };
    let killing: NodeJS.Timeout | undefined;
    const startKilling = (): void => {
      killing ??= setInterval(() => clickhouse.run(kill).catch(() => {}), KILL_REPEAT_MS);
    };
    const stopListening = signal && onAbort(signal, startKilling);
    const deadline = setTimeout(startKilling, this.#settings.queryTimeoutSeconds * 1000);
    try {
      return await work(clickhouse, { id, sql, settings: settings ?? {} });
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

/** ClickHouse's name for an error that it raised itself. */
function refusalOf(error: unknown): string | undefined {
  return (error as { type?: string }).type ?? /Code: \d+\..*\(([A-Z_]+)\)/s.exec(messageOf(error))?.[1];
}

function explain(cause: unknown): CisternError {
  if (cause instanceof CisternError) return cause;
  const refusal = refusalOf(cause);
  if (/^(MEMORY_LIMIT|TOO_MANY|TOO_BIG|TOO_DEEP)/.test(refusal ?? '')) {
    return new CisternError('limit_exceeded', `ClickHouse reached a limit (${refusal}).`, 'Ask for less at once.', {
      cause,
    });
  }
  const message = refusal ? `ClickHouse could not do this (${refusal}).` : 'ClickHouse is not available.';
  return new CisternError('unavailable', message, 'Try again, and tell the operator if it goes on.', { cause });
}
