import { LRUCache } from 'lru-cache';
import type { Clickhouse } from '../clickhouse/clickhouse.ts';
import { tenantKey } from '../clickhouse/sql.ts';
import type { TierTable } from '../clickhouse/tables.ts';
import { tierRowBytes } from '../clickhouse/usage.ts';
import type { Call } from '../common/call.ts';
import type { Db } from '../registry/tables.ts';
import { markTierTable } from '../registry/tier-tables.ts';

/** A table's `updated_at` is at most this far behind. */
const MARK_MS = 10_000;
const MOST_BATCH_ROWS = 20_000;

interface Limit {
  readonly limited: boolean;
  addTierRows(
    call: Call,
    bytes: number,
    write: () => Promise<void>,
    replacedBytes?: () => Promise<number>,
  ): Promise<void>;
}

interface Write {
  tenant: string;
  rows: object[];
  resolve(): void;
  reject(error: unknown): void;
}

/** Each insert costs a new part on disk, so writes that arrive during one share the next. */
export class TierWriter {
  readonly #clickhouse: Clickhouse;
  readonly #db: Db;
  readonly #limit: Limit;
  readonly #queues = new Map<TierTable, Write[]>();
  readonly #marked = new LRUCache<string, true>({ max: 10_000, ttl: MARK_MS });

  constructor(clickhouse: Clickhouse, db: Db, limit: Limit) {
    this.#clickhouse = clickhouse;
    this.#db = db;
    this.#limit = limit;
  }

  /** Resolves once the rows are stored. `replacedBytes` measures the stored rows whose place they take. */
  async write(table: TierTable, rows: object[], call: Call, replacedBytes?: () => Promise<number>): Promise<void> {
    if (rows.length === 0) return;
    const mark = `${call.tenant.id} ${table}`;
    if (!this.#marked.has(mark)) {
      await markTierTable(this.#db, call.tenant.id, table);
      this.#marked.set(mark, true);
    }
    const bytes = this.#limit.limited ? rows.reduce((sum, row) => sum + tierRowBytes(row), 0) : 0;
    await this.#limit.addTierRows(call, bytes, () => this.#enqueue(table, rows, call), replacedBytes);
    call.changed();
  }

  #enqueue(table: TierTable, rows: object[], call: Call): Promise<void> {
    call.signal.throwIfAborted();
    const tenant = tenantKey(call.tenant);
    return new Promise((resolve, reject) => {
      const write = { tenant, rows: rows.map((row) => ({ ...row, tenant })), resolve, reject };
      const queue = this.#queues.get(table);
      if (queue) queue.splice(placeFor(tenant, queue), 0, write);
      else void this.#drain(table, [write]);
    });
  }

  async #drain(table: TierTable, queue: Write[]): Promise<void> {
    this.#queues.set(table, queue);
    while (queue.length > 0) {
      let count = 0;
      const end = queue.findIndex(({ rows }, index) => {
        count += rows.length;
        return index > 0 && count > MOST_BATCH_ROWS;
      });
      await this.#insert(table, queue.splice(0, end === -1 ? queue.length : end));
    }
    this.#queues.delete(table);
  }

  async #insert(table: TierTable, batch: Write[]): Promise<void> {
    try {
      await this.#clickhouse.insert(
        table,
        batch.flatMap(({ rows }) => rows),
      );
      for (const { resolve } of batch) resolve();
    } catch (error) {
      // A refusal stored nothing, and one caller's rows must not fail another's.
      const refused = (error as { code?: string }).code !== 'outcome_unknown';
      if (refused && batch.length > 1) for (const write of batch) await this.#insert(table, [write]);
      else for (const { reject } of batch) reject(error);
    }
  }
}

/** Tenants take turns: a tenant's first write stands before every other's second. */
function placeFor(tenant: string, queue: Write[]): number {
  const round = queue.filter((write) => write.tenant === tenant).length;
  const counts = new Map<string, number>();
  const lastBefore = queue.reduce((last, write, index) => {
    const earlier = counts.get(write.tenant) ?? 0;
    counts.set(write.tenant, earlier + 1);
    return earlier <= round ? index : last;
  }, -1);
  return lastBefore + 1;
}
