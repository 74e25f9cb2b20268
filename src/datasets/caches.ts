import { LRUCache } from 'lru-cache';
import type { SqlFacts } from '../guard/facts.ts';
import type { ForeignSchema, ForeignTable } from '../iceberg/read.ts';

/** Each key fixes its value for ever, so nothing here is ever invalidated, and replicas need not agree. */
export class Caches {
  /** By tenant and SQL. Tenants share no entry, so a quick answer says nothing of another's queries. */
  readonly facts = new LRUCache<string, SqlFacts>({
    max: 5000,
    maxSize: 8_000_000,
    sizeCalculation: (_, key) => key.length,
  });

  /** By metadata key. */
  readonly fileKeys = new LRUCache<string, string[]>({ maxSize: 100_000, sizeCalculation: (keys) => keys.length + 5 });

  /** Of reference tables, by the location of their metadata. */
  readonly referenceSchemas = new LRUCache<string, ForeignSchema>({ max: 5000 });
  readonly referenceTables = new LRUCache<string, ForeignTable>({
    maxSize: 50_000,
    sizeCalculation: ({ files }) => files.length + 5,
  });
}
