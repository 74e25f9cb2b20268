import type { Field } from '../schema/fields.ts';
import type { FileFacts } from '../schema/table.ts';
import { isBelow } from './bounds.ts';

/** False only where the stored bounds prove that no row of one file equals a row of the other in these columns. */
export function mayShareValues(columns: Field[], first: FileFacts, second: FileFacts): boolean {
  return columns.every(({ id, type }) => {
    const [a, b] = [first.stats[id], second.stats[id]];
    // Trino writes some files, and it leaves NaN out of its bounds and sorts UUIDs in another way.
    if (!a || !b || type.kind === 'real' || type.kind === 'double' || type.kind === 'uuid') return true;
    if (a.nulls > 0 && b.nulls > 0) return true;
    if (a.nulls === first.rowCount || b.nulls === second.rowCount) return false;
    const isApart = (upper?: string, lower?: string): boolean =>
      upper !== undefined && lower !== undefined && isBelow(type, upper, lower);
    return !isApart(a.upper, b.lower) && !isApart(b.upper, a.lower);
  });
}
