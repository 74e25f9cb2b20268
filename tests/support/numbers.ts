import { inDialect } from './backend.ts';

/** A FROM item with the bigint column `n`, from 1 to `count`, in no promised order. */
export function numbers(count) {
  // Trino's sequences end at 10,000 entries.
  const blocks = `UNNEST(sequence(0, ${Math.floor(count / 10_000)})) a(high), UNNEST(sequence(1, 10000)) b(low)`;
  return inDialect({
    duckdb: `range(1, ${count + 1}) AS numbers(n)`,
    trino: `(SELECT high * 10000 + low AS n FROM ${blocks} WHERE high * 10000 + low <= ${count}) AS numbers`,
  });
}
