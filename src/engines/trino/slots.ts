import { setTimeout as sleep } from 'node:timers/promises';
import { tenantKey } from '../../clickhouse/sql.ts';
import type { Call, Tenant } from '../../common/call.ts';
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

/** A user may see their own queries, so no name is used twice. The rules read the tenant from its end. */
export function slotUsers(slot: number, token: string, tenant: Pick<Tenant, 'id'>): Pick<Slot, 'reader' | 'writer'> {
  const name = (role: string): string => `${slotSchema(slot)}_${role}_${token}_${tenantKey(tenant)}`;
  return { reader: name('read'), writer: name('write') };
}

export class Slots {
  readonly #db: Db;
  /** Slots that could not be given back while the registry was away. The process's lease would hold them for ever. */
  readonly #unreleased = new Set<string>();

  constructor(db: Db) {
    this.#db = db;
  }

  /** `locations` are those of the tables' Iceberg metadata, where they have any. */
  async use<Result>(
    locations: (string | undefined)[],
    call: Call,
    work: (slot: Slot) => Promise<Result>,
  ): Promise<Result> {
    for (const earlier of [...this.#unreleased]) await this.#release(earlier);
    const token = newId();
    const inputs = locations.map((_, index) => `in_${token}_${index}`);
    const tables = locations.flatMap((location, index) => (location ? { name: inputs[index] ?? '', location } : []));
    try {
      for (; ; await sleep(WAIT_MS)) {
        call.signal.throwIfAborted();
        const slot = await claimSlot(this.#db, { token, leaseId: call.leaseId, tenantId: call.tenant.id, tables });
        if (slot === undefined) continue;
        const users = slotUsers(slot, token, call.tenant);
        return await work({ schema: slotSchema(slot), ...users, inputs, output: `out_${token}` });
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
