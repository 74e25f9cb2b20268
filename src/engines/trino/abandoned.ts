import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { endLease, findDoubtfulSlots, type HeldSlot } from '../../registry/query-slots.ts';
import type { Db } from '../../registry/tables.ts';
import type { ListedQuery, TrinoClient } from './client.ts';
import { slotUsers } from './slots.ts';

const LOOK_MS = 1000;
/** A live server asks Trino for more at least once a second. */
const SILENCE_MS = 5000;

/**
 * Ends the queries of servers that died, which Trino by itself runs for minutes. The registry says whose server may be
 * dead, and Trino whether anyone still asks for the result. One sign alone is not enough: an outage gives either.
 */
export class AbandonedQueries {
  readonly #db: Db;
  readonly #client: TrinoClient;
  readonly #closing = new AbortController();
  readonly #watched = new Map<string, Promise<unknown>>();
  readonly #looking: Promise<void>;

  constructor(db: Db, client: TrinoClient) {
    this.#db = db;
    this.#client = client;
    this.#looking = this.#look();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled([this.#looking, ...this.#watched.values()]);
  }

  async #look(): Promise<void> {
    do {
      // Whatever fails here is tried again at the next look.
      for (const slot of await findDoubtfulSlots(this.#db).catch(() => [])) {
        if (this.#watched.has(slot.token)) continue;
        const watching = Promise.allSettled([this.#watch(slot)]).then(() => this.#watched.delete(slot.token));
        this.#watched.set(slot.token, watching);
      }
    } while (await sleep(LOOK_MS, true, { signal: this.#closing.signal, ref: false }).catch(() => false));
  }

  async #watch(slot: HeldSlot): Promise<void> {
    const users = Object.values(slotUsers(slot.slot, slot.token, { id: slot.tenantId }));
    const running = async (): Promise<ListedQuery[]> =>
      (await Promise.all(users.map((user) => this.#client.queriesOf(user)))).flat();
    const before = await running();
    if (before.length > 0) {
      await sleep(SILENCE_MS, undefined, { signal: this.#closing.signal, ref: false });
      if (!isDeepStrictEqual(await running(), before)) return;
      if (!(await findDoubtfulSlots(this.#db)).some(({ token }) => token === slot.token)) return;
      for (const query of before) await this.#client.cancel(query);
    }
    // Its jobs then say that they are over, and its slots and turns are free.
    if (before.length > 0 || slot.lapsed) await endLease(this.#db, slot);
  }
}
