import type { Call } from '../common/call.ts';
import { CisternError } from '../common/errors.ts';
import { newId } from '../common/ids.ts';
import { type Json, takeWithin } from '../common/json.ts';
import type { Logger } from '../common/log.ts';
import { shorten } from '../common/text.ts';
import { type Db, inBatches, type Tables } from '../registry/tables.ts';
import { redact } from './redact.ts';

const FLUSH_MS = 500;
/** While the registry is away, records wait here. Past this many they go to the log instead. */
const MOST_PENDING = 20_000;
const PAGE_BYTES = 30_000;

export interface AuditedCall {
  tenantId: string;
  subject: string;
  tool: string;
  args: unknown;
  outcome: string;
  requestId: string;
  at: number;
  durationMs: number;
}

export interface AuditQuery {
  tool?: string;
  since?: string;
  limit: number;
  cursor?: string;
}

type CallReply = {
  at: string;
  tool: string;
  subject: string;
  arguments: Json;
  outcome: string;
  duration_ms: number;
  request_id: string;
};

/** The record of calls. It is written in batches, so that a read costs its caller no write. */
export class Audit {
  readonly #db: Db;
  readonly #log: Logger;
  readonly #pending: Tables['audit'][] = [];
  readonly #process = newId().slice(0, 10);
  #count = 0;
  #timer?: NodeJS.Timeout;
  #flushing: Promise<void> = Promise.resolve();

  constructor(db: Db, log: Logger) {
    this.#db = db;
    this.#log = log;
  }

  static async open(db: Db, log: Logger): Promise<Audit> {
    return new Audit(db, log);
  }

  record({ tenantId, subject, tool, args, outcome, requestId, at, durationMs }: AuditedCall): void {
    this.#count = (this.#count + 1) % 1e9;
    const row = {
      tenant_id: tenantId,
      id: `${idAt(at)}${String(this.#count).padStart(9, '0')}${this.#process}`,
      at,
      tool: shorten(tool, 60).replace(/[^\w…]/g, '?'),
      subject,
      arguments: JSON.stringify(redact(args)),
      outcome,
      duration_ms: Math.round(durationMs),
      request_id: requestId,
    };
    if (this.#pending.length < MOST_PENDING) this.#pending.push(row);
    else this.#log.error({ audit: row }, 'An audit record could not be stored.');
    this.#timer ??= setTimeout(() => this.flush(), FLUSH_MS).unref();
  }

  flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#flushing = this.#flushing.then(() => this.#write());
    return this.#flushing;
  }

  async close(): Promise<void> {
    await this.flush();
    clearTimeout(this.#timer);
    for (const row of this.#pending) this.#log.error({ audit: row }, 'An audit record could not be stored.');
  }

  async read(
    { tool, since, limit, cursor }: AuditQuery,
    call: Call,
  ): Promise<{ calls: CallReply[]; next_cursor: string | null }> {
    const from = since === undefined ? 0 : Date.parse(/T[\d:.]+$/.test(since) ? `${since}Z` : since);
    if (Number.isNaN(from) || !/^\d{4}-/.test(since ?? '0000-')) {
      throw new CisternError('invalid_argument', '"since" is no ISO 8601 time.', 'Write it like 2025-01-31T10:00:00Z.');
    }
    await this.flush();
    const rows = await this.#db
      .selectFrom('audit')
      .selectAll()
      .where('tenant_id', '=', call.tenant.id)
      .where('id', '>=', idAt(Math.max(0, from)))
      .$if(cursor !== undefined, (query) => query.where('id', '<', cursor ?? ''))
      .$if(tool !== undefined, (query) => query.where('tool', '=', tool ?? ''))
      .orderBy('id', 'desc')
      .limit(limit + 1)
      .execute();
    const replies = rows
      .slice(0, limit)
      .map(({ at, tool: name, subject, arguments: args, outcome, duration_ms, request_id }) => ({
        at: new Date(at).toISOString(),
        tool: name,
        subject,
        arguments: JSON.parse(args),
        outcome,
        duration_ms,
        request_id,
      }));
    const calls = takeWithin(replies, PAGE_BYTES);
    return { calls, next_cursor: calls.length < rows.length ? (rows[calls.length - 1]?.id ?? null) : null };
  }

  async #write(): Promise<void> {
    for (const batch of inBatches(this.#pending, 200)) {
      try {
        await this.#db.insertInto('audit').values(batch).execute();
      } catch (error) {
        // An insert whose answer was lost has stored the whole batch.
        const stored = this.#db
          .selectFrom('audit')
          .select('id')
          .where((eb) => eb.and({ tenant_id: batch[0]?.tenant_id, id: batch[0]?.id }));
        if (!(await stored.executeTakeFirst().catch(() => undefined))) {
          this.#log.warn({ err: error }, 'Audit records are waiting for the registry.');
          this.#timer ??= setTimeout(() => this.flush(), 10 * FLUSH_MS).unref();
          return;
        }
      }
      this.#pending.splice(0, batch.length);
    }
  }
}

/** Ids sort by time. */
function idAt(milliseconds: number): string {
  return String(milliseconds).padStart(15, '0');
}
