import { type CellKind, cellKind } from '../kinds.ts';
import { type Row, textAt } from '../row.ts';
import { totalLabel } from '../words.ts';

/** Why a row might be a total: a word such as "Total", a phrase with one, no label, or only its group's label. */
export type Sign = 'word' | 'phrase' | 'unlabelled' | 'group';

export interface Suspicion {
  sign: Sign;
  /** Data is often labelled so too, and small numbers add up by chance. */
  needsProof: boolean;
  /** It is so plainly a total that some of its figures may be averages. */
  mayDiffer?: boolean;
}

/** Tells which rows are labelled as a total would be. */
export class TotalSuspects {
  private readonly labelColumns: number[];

  constructor(columns: CellKind[]) {
    const labels = [...columns.keys()].filter((column) => columns[column] === 'text' || columns[column] === 'date');
    this.labelColumns = labels.length > 0 ? labels : [0];
  }

  /** `before` is the row above it, where there is one. */
  suspicion(row: Row, before: Row | undefined): Suspicion | undefined {
    const found = this.byLabel(row, before) ?? this.byMissingLabel(row, before);
    if (found && before && hasNextNumber(row, before))
      return found.sign === 'word' ? { sign: 'word', needsProof: true } : undefined;
    return found && row.cells.some((_, column) => isFigure(textAt(row, column))) ? found : undefined;
  }

  private byLabel(row: Row, before: Row | undefined): Suspicion | undefined {
    for (const [column, cell] of row.cells.entries()) {
      const label = cell !== null && /\p{L}/u.test(cell) && totalLabel(cell.trim());
      if (!label) continue;
      const isOwn = (other: number): boolean => {
        const text = textAt(row, other);
        return (
          other !== column &&
          cellKind(text) !== 'none' &&
          !totalLabel(text) &&
          text !== (before && textAt(before, other))
        );
      };
      const own = this.labelColumns.filter(isOwn);
      // A payment to a firm called Total has a date of its own. A group's total may have the group's name.
      const isNamed = own.some((other) => cellKind(textAt(row, other)) === 'date' || label !== 'word');
      const isDated = this.labelColumns.some((other) => cellKind(textAt(row, other)) === 'date');
      if (label === 'word') return { sign: 'word', needsProof: isNamed, mayDiffer: own.length === 0 };
      const group = before ? textAt(before, column) : '';
      const namesGroup = group !== '' && cell?.includes(group) === true && !totalLabel(group);
      return isNamed
        ? undefined
        : { sign: 'phrase', needsProof: (label === 'faint' && !namesGroup) || isDated, mayDiffer: namesGroup };
    }
    return undefined;
  }

  private byMissingLabel(row: Row, before: Row | undefined): Suspicion | undefined {
    const { labelColumns } = this;
    const missing = labelColumns.findIndex((column) => !row.cells[column]?.trim());
    if (missing === -1 || labelColumns.slice(missing).some((column) => textAt(row, column))) return undefined;
    if (missing === 0) return { sign: 'unlabelled', needsProof: false };
    const shared =
      before && labelColumns.slice(0, missing).every((column) => textAt(row, column) === textAt(before, column));
    return shared && textAt(before, labelColumns[missing] as number) ? { sign: 'group', needsProof: false } : undefined;
  }
}

/** A row that goes on counting the rows has an id of its own. */
function hasNextNumber(row: Row, before: Row): boolean {
  const [id, last] = [textAt(row, 0), textAt(before, 0)];
  return /^\d+$/.test(last) && Number(id) === Number(last) + 1 && !isYear(id);
}

function isYear(text: string): boolean {
  return /^(19|20)\d\d$/.test(text);
}

function isFigure(text: string): boolean {
  const kind = cellKind(text);
  return kind === 'number' || kind === 'amount';
}
