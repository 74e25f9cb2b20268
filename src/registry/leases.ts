import { CisternError } from '../common/errors.ts';
import { newId } from '../common/ids.ts';
import { readGeneration } from './garbage.ts';
import { type Db, flag } from './tables.ts';

export const LEASE_MS = 60_000;
export const RENEW_MS = 10_000;

export interface Hold {
  leaseId: string;
  release(): void;
}

/**
 * One lease covers all the calls of a process, so a call costs no write. Its horizon is the sweep's generation when
 * the oldest running call began, and the sweep removes only what it marked before every live horizon.
 */
export class Lease {
  readonly #db: Db;
  readonly #holds = new Set<{ generation: number }>();
  readonly #sole: boolean;
  readonly #timer: NodeJS.Timeout;
  #id = '';
  #expiresAt = 0;
  #generation = 0;
  #renewal?: Promise<void>;

  private constructor(db: Db, sole: boolean) {
    this.#db = db;
    this.#sole = sole;
    // A renewal that fails is tried again by the next tick, or by a call that needs it.
    this.#timer = setInterval(() => this.renew().catch(() => {}), RENEW_MS).unref();
  }

  /** A `sole` holder is the only one of its kind that can be running. */
  static async open(db: Db, sole: boolean): Promise<Lease> {
    if (sole) await db.deleteFrom('leases').where('sole', '=', 1).execute();
    return new Lease(db, sole);
  }

  /** Stops the sweep altogether, for work that names files which may have been marked long ago. */
  async holdEverything(): Promise<() => void> {
    const hold = { generation: 0 };
    this.#holds.add(hold);
    await this.renew().then(() => this.renew());
    return () => this.#holds.delete(hold);
  }

  async hold(): Promise<Hold> {
    if (this.#expiresAt < Date.now() + RENEW_MS) await this.renew();
    const hold = { generation: this.#generation };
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
    this.#generation = await readGeneration(this.#db);
    const now = Date.now();
    const horizon = [...this.#holds].reduce((least, { generation }) => Math.min(least, generation), this.#generation);
    const row = { horizon, sole: flag(this.#sole), expires_at: now + LEASE_MS };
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

/** No running call began before this generation of the sweep. */
export async function oldestGeneration(db: Db): Promise<number> {
  const current = await readGeneration(db);
  const live = await db.selectFrom('leases').select('horizon').where('expires_at', '>', Date.now()).execute();
  return Math.min(current, ...live.map(({ horizon }) => horizon));
}
