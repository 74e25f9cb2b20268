import { createHmac, randomBytes } from 'node:crypto';
import { sql } from 'kysely';
import type { Call } from '../common/call.ts';
import { CisternError } from '../common/errors.ts';
import { newId } from '../common/ids.ts';
import { isObject } from '../common/is-object.ts';
import { type Json, takeWithin } from '../common/json.ts';
import type { Logger } from '../common/log.ts';
import { shorten } from '../common/text.ts';
import { type Db, flag, inBatches, type Tables } from '../registry/tables.ts';
import { type Erased, eraseRecords, hashOldRecords, without } from './audit-erase.ts';
import { redactFormat1 } from './audit-format-1.ts';
import type { AuditPolicy } from './audit-policy.ts';
import { MOST_TEXT_CHARACTERS, redact } from './redact.ts';

const FLUSH_MS = 500;
/** While the registry is away, records wait here. Past this many they go to the log instead. */
const MOST_PENDING = 20_000;
const PAGE_BYTES = 30_000;
/** What the console polls. Since a caller marks its own polls, no other call can be hidden as one. */
const POLLED_TOOLS = ['check_job', 'search_events', 'inspect_dataset'];
/** The time, a count, and the process. */
const RECORD_ID = /^\d{24}[\da-f]{10}$/;

export interface AuditedCall {
  tenantId: string;
  subject: string;
  tool: string;
  args: unknown;
  policy: AuditPolicy;
  /** What the call has erased, and so must not bring back in its own record. */
  erased?: Erased;
  /** The caller says that it only kept a page up to date. */
  polling?: boolean;
  outcome: string;
  requestId: string;
  at: number;
  durationMs: number;
}

export interface AuditQuery {
  tool?: string;
  /** An id, or an erased name, whose hash is among the arguments. */
  id?: string;
  since?: string;
  /** `ok`, an error's code, or `failed` for any of those. */
  outcome?: string;
  /** False leaves such calls out. */
  polling?: boolean;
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
  readonly #digest: (id: string) => string;
  readonly #pending: Tables['audit'][] = [];
  readonly #process = newId().slice(0, 10);
  #count = 0;
  #timer?: NodeJS.Timeout;
  #flushing: Promise<void> = Promise.resolve();

  private constructor(db: Db, log: Logger, secret: string) {
    this.#db = db;
    this.#log = log;
    this.#digest = (id) => digestOf(secret, id);
  }

  /** Replicas that start together, and a restore, may each add a key. Any will do, since a search tries them all. */
  static async open(db: Db, log: Logger): Promise<Audit> {
    const [known] = await readSecrets(db);
    const secret = known ?? randomBytes(32).toString('hex');
    if (!known) await db.insertInto('audit_keys').values({ secret }).execute();
    return new Audit(db, log, secret);
  }

  record(call: AuditedCall): void {
    const { tenantId, subject, tool, args, policy, erased, polling, outcome, requestId, at, durationMs } = call;
    const kept = redact(withFoldedKey(args), policy, { digest: this.#digest, failed: outcome !== 'ok' });
    this.#count = (this.#count + 1) % 1e9;
    const row = {
      tenant_id: tenantId,
      id: `${idAt(at)}${String(this.#count).padStart(9, '0')}${this.#process}`,
      at,
      tool: shorten(tool, 60).replace(/[^\w…]/g, '?'),
      subject,
      arguments: JSON.stringify(erased ? without(erased, kept, this.#digest) : kept),
      hashed: flag(true),
      polling: flag(polling === true && POLLED_TOOLS.includes(tool)),
      outcome,
      duration_ms: Math.round(durationMs),
      request_id: requestId,
    };
    if (this.#pending.length < MOST_PENDING) this.#pending.push(row);
    else this.#logInstead(row);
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
    for (const row of this.#pending) this.#logInstead(row);
  }

  /** Takes what was erased out of the tenant's records. False if none can have held any of it. */
  async erase(tenantId: string, erased?: Erased): Promise<boolean> {
    await this.flush();
    // These stay behind when the registry refuses them.
    for (const row of this.#pending) {
      if (!erased || row.tenant_id !== tenantId) continue;
      row.arguments = JSON.stringify(without(erased, JSON.parse(row.arguments), this.#digest));
    }
    const anyOld = await hashOldRecords(this.#db, tenantId, this.#digest);
    if (erased) await eraseRecords(this.#db, tenantId, erased, this.#digest);
    return anyOld || erased !== undefined;
  }

  /** Every hash that may stand for an id or an erased name. */
  async digestsOf(id: string): Promise<string[]> {
    return (await readSecrets(this.#db)).map((secret) => digestOf(secret, id));
  }

  async read(
    { tool, id, since, outcome, polling, limit, cursor }: AuditQuery,
    call: Call,
  ): Promise<{ calls: CallReply[]; next_cursor: string | null }> {
    const from = since === undefined ? 0 : Date.parse(/T[\d:.]+$/.test(since) ? `${since}Z` : since);
    if (Number.isNaN(from) || !/^\d{4}-/.test(since ?? '0000-')) {
      throw new CisternError('invalid_argument', '"since" is no ISO 8601 time.', 'Write it like 2025-01-31T10:00:00Z.');
    }
    if (cursor && !RECORD_ID.test(cursor)) {
      const hint = 'Pass the next_cursor of the last reply, or none for the first page.';
      throw new CisternError('invalid_argument', 'This cursor did not come from read_audit.', hint);
    }
    await this.flush();
    const spellings = id === undefined ? [] : await this.#spellingsOf(id);
    const holds = spellings.map((text) => sql<boolean>`replace(arguments, ${text}, '') != arguments`);
    const rows = await this.#db
      .selectFrom('audit')
      .selectAll()
      .where('tenant_id', '=', call.tenant.id)
      .where('id', '>=', idAt(Math.max(0, from)))
      .$if(Boolean(cursor), (query) => query.where('id', '<', cursor ?? ''))
      .$if(tool !== undefined, (query) => query.where('tool', '=', tool ?? ''))
      .$if(outcome === 'failed', (query) => query.where('outcome', '!=', 'ok'))
      .$if(outcome !== undefined && outcome !== 'failed', (query) => query.where('outcome', '=', outcome ?? ''))
      .$if(polling !== undefined, (query) => query.where('polling', '=', flag(polling === true)))
      .$if(id !== undefined, (query) => query.where((eb) => eb.or(holds)))
      .orderBy('id', 'desc')
      .limit(limit + 1)
      .execute();
    const replies = rows
      .slice(0, limit)
      .map(({ at, tool: name, subject, arguments: args, outcome, duration_ms, request_id, hashed }) => ({
        at: new Date(at).toISOString(),
        tool: name,
        subject,
        arguments: hashed
          ? JSON.parse(args)
          : redactFormat1(name, JSON.parse(args), { digest: this.#digest, failed: outcome !== 'ok' }),
        outcome,
        duration_ms,
        request_id,
      }));
    const calls = takeWithin(replies, PAGE_BYTES);
    return { calls, next_cursor: calls.length < rows.length ? (rows[calls.length - 1]?.id ?? null) : null };
  }

  /** How the stored arguments may hold an id. Records of format 1 hold the id itself until the next erasure. */
  async #spellingsOf(id: string): Promise<string[]> {
    const asKey = (await this.digestsOf(foldKey(id))).map((digest) => `"key":"${digest}"`);
    return [...(await this.digestsOf(id)), ...asKey, JSON.stringify(shorten(id, MOST_TEXT_CHARACTERS))];
  }

  /** No erasure reaches the log, so the arguments stay out of it. */
  #logInstead({ arguments: _, ...audit }: Tables['audit']): void {
    this.#log.error({ audit }, 'An audit record could not be stored.');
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

/** A fact's key ignores case and outer spaces, so all its spellings must get one hash. */
function withFoldedKey(args: unknown): unknown {
  return isObject(args) && typeof args.key === 'string' ? { ...args, key: foldKey(args.key) } : args;
}

function foldKey(key: string): string {
  return key.trim().toUpperCase().toLowerCase().normalize('NFC');
}

async function readSecrets(db: Db): Promise<string[]> {
  return (await db.selectFrom('audit_keys').select('secret').orderBy('secret').execute()).map(({ secret }) => secret);
}

/** Of as much of the id as format 1 kept, so that its records get the same hash. */
function digestOf(secret: string, id: string): string {
  return `#${createHmac('sha256', secret).update(shorten(id, MOST_TEXT_CHARACTERS)).digest('hex').slice(0, 16)}`;
}

/** Ids sort by time. */
function idAt(milliseconds: number): string {
  return String(milliseconds).padStart(15, '0');
}
