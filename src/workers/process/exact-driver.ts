/** Mends the two places where `@duckdb/node-api` changes a value as it reads it. Its version is pinned. */
import { createRequire } from 'node:module';
import { DuckDBStructValue, DuckDBStructVector } from '@duckdb/node-api';

// Its decoder drops a U+FEFF at the start of any text, as a byte order mark.
const accessors: { textDecoder: unknown } = createRequire(import.meta.url)(
  '@duckdb/node-api/lib/vectors/dataAccessors',
);
accessors.textDecoder = new TextDecoder('utf-8', { ignoreBOM: true });

// It assigns a struct's fields to an object, which loses one named `__proto__`.
DuckDBStructVector.prototype.getItem = function (row: number): DuckDBStructValue | null {
  if (!this.isItemValid(row)) return null;
  const entries = this.type.entryNames.map((name, field) => [name, this.getItemValue(row, field)]);
  return new DuckDBStructValue(Object.fromEntries(entries));
};
