import { setTimeout as sleep } from 'node:timers/promises';
import type { Call } from '../../common/call.ts';
import { newId } from '../../common/ids.ts';
import { claimSlot, releaseSlot, slotSchema } from '../../registry/query-slots.ts';
import type { Db } from '../../registry/tables.ts';

const WAIT_MS = 100;

/** A schema that holds one query's tables and no others. Trino's rules let only its two users in. */
export interface Slot {
  schema: string;
  reader: string;
  /** May also create the table `output`. */
  writer: string;
  inputs: string[];
  output: string;
}

export class Slots {
  readonly #db: Db;
  /** Slots that could not be given back while the registry was away. The process's lease would hold them for ever. */
  readonly #unreleased = new Set<string>();

  constructor(db: Db) {
    this.#db = db;
  }

  /** `locations` are those of the tables' Iceberg metadata. */
  async use<Result>(locations: string[], call: Call, work: (slot: Slot) => Promise<Result>): Promise<Result> {
    for (const earlier of [...this.#unreleased]) await this.#release(earlier);
    const token = newId();
    const tables = locations.map((location, index) => ({ name: `in_${token}_${index}`, location }));
    try {
      for (; ; await sleep(WAIT_MS)) {
        call.signal.throwIfAborted();
        const slot = await claimSlot(this.#db, { token, leaseId: call.leaseId, tables });
        if (slot === undefined) continue;
        const schema = slotSchema(slot);
        // A user may see their own queries, so no name is used twice.
        const users = { reader: `${schema}_read_${token}`, writer: `${schema}_write_${token}` };
        return await work({ schema, ...users, inputs: tables.map(({ name }) => name), output: `out_${token}` });
      }
    } finally {
      await this.#release(token);
    }
  }

  async #release(token: string): Promise<void> {
    this.#unreleased.delete(token);
    await releaseSlot(this.#db, token).catch(() => this.#unreleased.add(token));
  }
}
