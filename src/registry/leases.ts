import { CisternError } from '../common/errors.ts';
import { newId } from '../common/ids.ts';
import type { Db } from './tables.ts';

const LEASE_MS = 60_000;
const RENEW_MS = 10_000;

export interface Hold {
  leaseId: string;
  release(): void;
}

/**
 * One lease covers all the calls of a process, so a call costs no write. Its horizon is no later than the start of
 * any running call, and the sweep removes only what was already unused before every live horizon.
 */
export class Lease {
  readonly #db: Db;
  /** In order of start. */
  readonly #holds = new Set<{ since: number }>();
  readonly #timer: NodeJS.Timeout;
  #id = '';
  #expiresAt = 0;
  #renewal?: Promise<void>;

  constructor(db: Db) {
    this.#db = db;
    // A renewal that fails is tried again by the next tick, or by a call that needs it.
    this.#timer = setInterval(() => this.renew().catch(() => {}), RENEW_MS).unref();
  }

  async hold(): Promise<Hold> {
    if (this.#expiresAt < Date.now() + RENEW_MS) await this.renew();
    const hold = { since: Date.now() };
    this.#holds.add(hold);
    return { leaseId: this.#id, release: () => this.#holds.delete(hold) };
  }

  renew(): Promise<void> {
    this.#renewal ??= this.#write().finally(() => {
      this.#renewal = undefined;
    });
    return this.#renewal;
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await Promise.allSettled([this.#renewal]);
    // If the registry is away, the lease lapses by itself.
    await Promise.allSettled([this.#db.deleteFrom('leases').where('id', '=', this.#id).execute()]);
  }

  async #write(): Promise<void> {
    const now = Date.now();
    const [oldest] = this.#holds;
    const row = { horizon: oldest?.since ?? now, expires_at: now + LEASE_MS };
    const { numUpdatedRows } = await this.#db
      .updateTable('leases')
      .set(row)
      .where('id', '=', this.#id)
      .where('expires_at', '>', now)
      .executeTakeFirst();
    if (numUpdatedRows === 0n) {
      // A lapsed lease is never revived: the sweep may have taken files of the calls that held it.
      const id = newId();
      await this.#db
        .insertInto('leases')
        .values({ id, ...row })
        .execute();
      this.#id = id;
    }
    this.#expiresAt = row.expires_at;
  }
}

export async function isLeaseLive(db: Db, id: string): Promise<boolean> {
  const live = db.selectFrom('leases').select('id').where('id', '=', id).where('expires_at', '>', Date.now());
  return (await live.executeTakeFirst()) !== undefined;
}

export async function checkLease(tx: Db, id: string): Promise<void> {
  if (await isLeaseLive(tx, id)) return;
  throw new CisternError(
    'unavailable',
    'The server was out of touch with its registry for too long during this write, so it failed and changed nothing.',
    'Try again.',
  );
}
