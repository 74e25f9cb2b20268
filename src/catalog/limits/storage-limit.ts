import { LRUCache } from 'lru-cache';
import type { Clickhouse } from '../../clickhouse/clickhouse.ts';
import { measureTierRows } from '../../clickhouse/usage.ts';
import { type Call, withDeadline } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { newId } from '../../common/ids.ts';
import type { Logger } from '../../common/log.ts';
import type { Registry } from '../../registry/registry.ts';
import type { Db } from '../../registry/tables.ts';
import { readTierMarks } from '../../registry/tier-tables.ts';
import { readTierUsage, writeTierUsage } from '../../registry/tier-usage.ts';
import type { Turns } from '../../registry/turns.ts';
import type { Settings } from '../../settings/settings.ts';
import type { Store } from '../../store/store.ts';
import { type Counting, readStorageUse, type StorageUse } from './storage-use.ts';

/** Rows can arrive uncounted: by a restore, or through a replica that has no limit. */
const TRUSTED_MS = 600_000;
const AFTER_FAILURE_MS = 30_000;
const MEASURE_SECONDS = 20;

interface Parts {
  settings: Settings;
  log: Logger;
  registry: Registry;
  store: Store;
  clickhouse: Clickhouse;
  tierTurns: Turns;
}

/** What a write adds. */
export interface Addition extends Pick<Counting, 'arriving'> {
  /** Those that the registry and the store do not show yet. */
  bytes?: number;
  /** The key of an object that is in the store already, and is removed if the write is refused. */
  arrived?: string;
}

const HOW_TO_FREE =
  'forget_dataset with purge frees a dataset with its kept versions and exports, even a forgotten one, and forget_memory frees tier rows. Uploads and exports end by themselves.';

export class OverStorageLimit extends CisternError {
  /** `use` is without the write that is refused. */
  constructor(message: string, use?: StorageUse) {
    const shares = Object.entries(use ?? {}).map(([what, bytes]) => `${what} ${inMb(bytes)}`);
    super('limit_exceeded', message, use ? `What counts: ${shares.join(', ')}. ${HOW_TO_FREE}` : HOW_TO_FREE);
  }
}

/**
 * CISTERN_TENANT_STORAGE_MB. Measuring a tenant's tier rows reads them all, so each write adds to a count in the
 * registry. Erasure, expiry and replacement leave the count too high, so it is measured again before anything is refused.
 */
export class StorageLimit {
  readonly #parts: Parts;
  readonly #measured = new LRUCache<string, true>({ max: 10_000, ttl: TRUSTED_MS });

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  get limited(): boolean {
    return this.#parts.settings.tenantStorageMb !== undefined;
  }

  /** For the transaction of a write, after it: a refusal rolls it back. The transaction belongs inside `admit`. */
  async check(db: Db, call: Call, { bytes = 0, arriving }: Addition = {}): Promise<void> {
    const limitMb = this.#parts.settings.tenantStorageMb;
    if (limitMb === undefined) return;
    const use = await this.#readUse(db, call, { arriving });
    const total = Object.values(use).reduce((sum, share) => sum + share, bytes);
    if (total <= limitMb * 2 ** 20) return;
    throw new OverStorageLimit(
      `Your tenant may store ${limitMb} MB, and this would make it ${inMb(total)}. Nothing was written.`,
    );
  }

  /** Runs work that calls `check`, and once more if only an outdated count refused it. */
  async admit<Result>(call: Call, attempt: () => Promise<Result>, { arrived }: Addition = {}): Promise<Result> {
    if (!this.limited) return attempt();
    const trusted = this.#measured.has(call.tenant.id);
    if (!trusted) await this.#measure(call);
    return attempt()
      .catch(ifOverLimit(async (error) => (trusted && (await this.#measure(call)) ? attempt() : Promise.reject(error))))
      .catch(
        // Only now has the write been rolled back, so that the shares are of what the tenant really has.
        ifOverLimit(async ({ message }) => {
          throw new OverStorageLimit(message, await this.#readUse(this.#parts.registry.db, call, { without: arrived }));
        }),
      );
  }

  /** Rejects unless there is room for this much more now. It holds none. */
  expect(call: Call, addition: number | Addition): Promise<void> {
    const adds = typeof addition === 'number' ? { bytes: addition } : addition;
    return this.admit(call, () => this.check(this.#parts.registry.db, call, adds), adds);
  }

  /** Counts tier rows, and then has `write` store them. `replacedBytes` is asked only if they do not fit beside the old. */
  addTierRows<Result>(
    call: Call,
    bytes: number,
    write: () => Promise<Result>,
    replacedBytes?: () => Promise<number>,
  ): Promise<Result> {
    if (!this.limited) return write();
    const { registry, tierTurns } = this.#parts;
    const countAndWrite = async (growth: number): Promise<Result> => {
      await registry.write(call, async (tx) => {
        await this.check(tx, call, { bytes: growth });
        // The write may yet fail, so only a measurement lowers the count.
        await writeTierUsage(tx, call.tenant.id, (await readTierUsage(tx, call.tenant.id)) + Math.max(0, growth));
      });
      return write();
    };
    // Writes overlap each other, but no measurement, which would miss rows that are counted and not yet stored.
    const beside = (): Promise<Result> => tierTurns.take(call, ['storage', newId()], () => countAndWrite(bytes));
    if (!replacedBytes) return this.admit(call, beside);
    // This one overlaps nothing, or two writes could both spend the room of one old row.
    const inPlace = (): Promise<Result> =>
      tierTurns.take(call, ['storage'], async () => countAndWrite(bytes - (await replacedBytes())));
    return this.admit(call, () => beside().catch(ifOverLimit(inPlace)));
  }

  #readUse(db: Db, call: Call, objects: Pick<Counting, 'arriving' | 'without'>): Promise<StorageUse> {
    const { settings, store } = this.#parts;
    return readStorageUse(db, call.tenant.id, { store, presigned: Boolean(settings.storeUrl), ...objects });
  }

  /** Says whether it could. Datasets work without ClickHouse, by the last count. */
  #measure(call: Call): Promise<boolean> {
    const { registry, clickhouse, tierTurns, log } = this.#parts;
    const tenantId = call.tenant.id;
    return tierTurns.take(call, ['storage'], async () => {
      let bytes = 0;
      try {
        if ((await readTierMarks(registry.db, tenantId)).length > 0) {
          bytes = await measureTierRows(clickhouse, withDeadline(call, MEASURE_SECONDS, tookTooLong));
        }
      } catch (error) {
        call.signal.throwIfAborted();
        log.warn({ err: error }, "A tenant's tier rows could not be measured.");
        this.#measured.set(tenantId, true, { ttl: AFTER_FAILURE_MS });
        return false;
      }
      await registry.write(call, (tx) => writeTierUsage(tx, tenantId, bytes));
      this.#measured.set(tenantId, true);
      return true;
    });
  }
}

/** For `catch`. Any other error passes. */
export function ifOverLimit<Result>(
  handle: (error: OverStorageLimit) => Promise<Result>,
): (error: unknown) => Promise<Result> {
  return (error) => (error instanceof OverStorageLimit ? handle(error) : Promise.reject(error));
}

function inMb(bytes: number): string {
  return `${(bytes / 2 ** 20).toFixed(1)} MB`;
}

function tookTooLong(): CisternError {
  return new CisternError('timeout', `Measuring the tier rows took over ${MEASURE_SECONDS} s.`, 'Try again.');
}
