const REMARKS = {
  error: 'Cells with an error such as #DIV/0! were read as null',
  uncomputed: 'A formula with no saved result was read as null; a spreadsheet program saves one for each',
  noise: 'Numbers such as 0.30000000000000004 were read as Excel shows them, without the binary noise',
  hidden: 'Hidden rows were read like the others',
};
const MERGED = 'Merged cells have their value in the first cell only, and null in the others';
const MAX_MERGES_KEPT = 20_000;

export type Remark = keyof typeof REMARKS;

/** Merged cells, by their top row, counted from 1, and their first and last column, counted from 0. */
export interface Merge {
  row: number;
  first: number;
  last: number;
  /** Such as A1:B2. */
  place: string;
}

/** What had to be interpreted in one sheet. */
export class SheetRemarks {
  readonly merges: Merge[] = [];
  private readonly remarks = new Map<Remark, { count: number; first: string }>();
  private mergeCount = 0;

  add(kind: Remark, place: string): void {
    const { count = 0, first = place } = this.remarks.get(kind) ?? {};
    this.remarks.set(kind, { count: count + 1, first });
  }

  addMerge(merge: Merge): void {
    if (this.mergeCount++ < MAX_MERGES_KEPT) this.merges.push(merge);
  }

  /** What a sheet with no values holds in their place. */
  whyEmpty(): string | undefined {
    if (this.remarks.has('error')) return 'cells with an error such as #DIV/0!';
    return this.remarks.has('uncomputed') ? 'formulas with no saved result' : undefined;
  }

  /** Merges above `firstDataRow` are a title's or a header's, and hide no value. */
  warnings(firstDataRow = 1): string[] {
    const inData = this.merges.filter(({ row }) => row >= firstDataRow);
    const [merge] = inData;
    return [
      ...[...this.remarks].map(([kind, { count, first }]) => remarkText(REMARKS[kind], first, count)),
      ...(merge ? [remarkText(MERGED, merge.place, inData.length + this.mergeCount - this.merges.length)] : []),
    ];
  }
}

function remarkText(remark: string, first: string, count: number): string {
  return `${remark} (${first.slice(0, 30)}${count > 1 ? ` and ${count - 1} more` : ''}).`;
}
