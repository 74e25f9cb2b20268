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

/** What a write adds that the registry and the store do not show yet. */
export type Addition = { bytes?: number } & Pick<Counting, 'arriving'>;

export class OverStorageLimit extends CisternError {
  constructor(limitMb: number, totalBytes: number, use: StorageUse) {
    const mb = (bytes: number): string => `${(bytes / 2 ** 20).toFixed(1)} MB`;
    const shares = Object.entries(use).map(([what, bytes]) => `${what} ${mb(bytes)}`);
    super(
      'limit_exceeded',
      `Your tenant may store ${limitMb} MB, and this would make it ${mb(totalBytes)}. Nothing was written.`,
      `What counts: ${shares.join(', ')}. forget_dataset with purge frees a dataset with its kept versions and exports, even a forgotten one, and forget_memory frees tier rows. Uploads and exports end by themselves.`,
    );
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
    const { settings, store } = this.#parts;
    if (settings.tenantStorageMb === undefined) return;
    const use = await readStorageUse(db, call.tenant.id, { store, presigned: Boolean(settings.storeUrl), arriving });
    const total = Object.values(use).reduce((sum, share) => sum + share, bytes);
    if (total > settings.tenantStorageMb * 2 ** 20) throw new OverStorageLimit(settings.tenantStorageMb, total, use);
  }

  /** Runs work that calls `check`, and once more if only an outdated count refused it. */
  async admit<Result>(call: Call, attempt: () => Promise<Result>): Promise<Result> {
    if (!this.limited) return attempt();
    const trusted = this.#measured.has(call.tenant.id);
    if (!trusted) await this.#measure(call);
    return attempt().catch(async (error: unknown) => {
      if (trusted && error instanceof OverStorageLimit && (await this.#measure(call))) return attempt();
      throw error;
    });
  }

  /** Rejects unless there is room for this much more now. It holds none. */
  expect(call: Call, addition: number | Addition): Promise<void> {
    const adds = typeof addition === 'number' ? { bytes: addition } : addition;
    return this.admit(call, () => this.check(this.#parts.registry.db, call, adds));
  }

  /** Counts tier rows, and then has `write` store them. */
  addTierRows<Result>(call: Call, bytes: number, write: () => Promise<Result>): Promise<Result> {
    if (!this.limited) return write();
    const { registry, tierTurns } = this.#parts;
    // Writes overlap each other, but no measurement, which would miss rows that are counted and not yet stored.
    return this.admit(call, () =>
      tierTurns.take(call, ['storage', newId()], async () => {
        await registry.write(call, async (tx) => {
          await this.check(tx, call, { bytes });
          await writeTierUsage(tx, call.tenant.id, (await readTierUsage(tx, call.tenant.id)) + bytes);
        });
        return write();
      }),
    );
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

function tookTooLong(): CisternError {
  return new CisternError('timeout', `Measuring the tier rows took over ${MEASURE_SECONDS} s.`, 'Try again.');
}
