import type { Row } from '../row.ts';
import type { Ledger, Suspect } from './ledger.ts';
import { Sums } from './sums.ts';

/**
 * A pivot table heads each group with its subtotal, under the group's own name. They show when the whole table falls
 * into such groups, and the heads add up to its total. A table with no rows, whose total is zero, has none.
 */
export function groupHeads({ firstRows, rest, size }: Ledger, total: Suspect): Row[] | undefined {
  if (firstRows.length !== total.since.rows + rest.rows) return undefined;
  const heads: typeof firstRows = [];
  const [group, all] = [new Sums(size), new Sums(size)];
  let isOpen = false;
  for (const entry of firstRows) {
    const head = heads.at(-1);
    if (head && isOpen) {
      group.addRow(entry.figures);
      isOpen = group.compare(head.figures, false).differing > 0;
    } else if (entry.figures.some(Boolean)) {
      heads.push(entry);
      all.addRow(entry.figures);
      group.clear();
      isOpen = true;
    }
  }
  const addsUp = !isOpen && heads.length !== 1 && all.compare(total.figures, false).differing === 0;
  return addsUp ? heads.map(({ row }) => row) : undefined;
}
