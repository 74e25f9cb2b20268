import type { Caches } from './catalog/caches.ts';
import type { StorageLimit } from './catalog/limits/storage-limit.ts';
import type { Tiers } from './clickhouse/clickhouse.ts';
import type { KeyedMutex } from './common/keyed-mutex.ts';
import type { Logger } from './common/log.ts';
import type { Erasures } from './datasets/erasure/erasures.ts';
import type { Engine } from './engines/engine.ts';
import type { Audit } from './oversight/audit.ts';
import type { Metrics } from './oversight/metrics.ts';
import type { Lease } from './registry/leases.ts';
import type { Registry } from './registry/registry.ts';
import type { Turns } from './registry/turns.ts';
import type { Settings } from './settings/settings.ts';
import type { Disk } from './store/disk.ts';
import type { Links } from './store/links.ts';
import type { Store } from './store/store.ts';
import type { TierWriter } from './tiers/writer.ts';
import type { Workers } from './workers/workers.ts';

/** The back ends of one running Cistern, which every operation is handed. */
export interface Services {
  settings: Settings;
  log: Logger;
  registry: Registry;
  lease: Lease;
  disk: Disk;
  store: Store;
  links: Links;
  workers: Workers;
  engine: Engine;
  /** In every install, so that what was derived on DuckDB is always refreshed on it. */
  duckdb: Engine;
  tiers: Tiers;
  tierWriter: TierWriter;
  storage: StorageLimit;
  audit: Audit;
  metrics: Metrics;
  caches: Caches;
  erasures: Erasures;
  /** Writes to one dataset take turns here, so only those of other replicas can come between. */
  writeTurns: KeyedMutex;
  tierTurns: Turns;
}
