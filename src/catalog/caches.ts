import { LRUCache } from 'lru-cache';
import { jsonBytes } from '../common/json.ts';
import type { StoredTable } from '../engines/engine.ts';
import type { Preview } from '../formats/preview/page.ts';
import type { SqlFacts } from '../guard/facts.ts';
import type { ForeignSchema, ForeignTable } from '../iceberg/read.ts';
import type { DataFile } from '../schema/table.ts';

/** Each key fixes its value for ever, so only an erasure invalidates anything here. */
export class Caches {
  /** By tenant and SQL. Tenants share no entry, so a quick answer says nothing of another's queries. */
  readonly facts = new LRUCache<string, SqlFacts>({
    max: 5000,
    maxSize: 8_000_000,
    sizeCalculation: (_, key) => key.length,
  });

  /** By metadata key. */
  readonly files = new LRUCache<string, StoredTable['files']>({
    maxSize: 100_000,
    sizeCalculation: (files) => files.length + 5,
  });

  /** The same with their bounds, which are read only to leave some files out. */
  readonly boundedFiles = new LRUCache<string, DataFile[]>({
    maxSize: 200_000,
    sizeCalculation: (files) => files.reduce((sum, { stats }) => sum + Object.keys(stats).length + 1, 5),
  });

  /** Refreshes that failed on the data, by the versions that they read. */
  readonly failedRefreshes = new LRUCache<string, true>({ max: 5000 });

  /** Previews, by tenant, SQL and the versions read. They age out so that the rows of expired datasets leave too. */
  readonly results?: LRUCache<string, Preview>;

  /** Of reference tables, by the location of their metadata. */
  readonly referenceSchemas = new LRUCache<string, ForeignSchema>({ max: 5000 });
  readonly referenceTables = new LRUCache<string, ForeignTable>({
    maxSize: 50_000,
    sizeCalculation: ({ files }) => files.length + 5,
  });

  constructor(resultMb: number) {
    const sizeCalculation = (preview: Preview, key: string): number => 2 * (key.length + jsonBytes(preview)) + 500;
    if (resultMb > 0) this.results = new LRUCache({ maxSize: resultMb * 2 ** 20, ttl: 3_600_000, sizeCalculation });
  }

  /** Drops the tenant's SQL, and the results and bounds that rest on these datasets. */
  dropErased(tenantId: string, datasetIds: string[]): void {
    for (const key of [...this.facts.keys()]) if (key.startsWith(tenantId)) this.facts.delete(key);
    for (const cache of [this.results, this.boundedFiles]) {
      for (const key of [...(cache?.keys() ?? [])]) if (datasetIds.some((id) => key.includes(id))) cache?.delete(key);
    }
  }
}
