import { CisternError } from '../../common/errors.ts';
import { escapePattern } from '../../common/text.ts';
import type { ImportOptions } from '../options.ts';

export interface CsvDialect {
  delimiter: string;
  /** Empty for none. */
  quote: string;
  /** The quote itself where quotes are doubled, and empty for none. */
  escape: string;
}

export function dialectOf(delimiter: string, { quote = '"', escape: mark = quote }: ImportOptions): CsvDialect {
  const clash = [quote, mark].find((given) => given === delimiter || /[\r\n\0 \p{Surrogate}]/u.test(given));
  if (clash === undefined) return { delimiter, quote, escape: mark };
  throw new CisternError(
    'invalid_argument',
    `${JSON.stringify(clash)} cannot be the quote or the escape.`,
    'Give one character other than the delimiter, a space or a line end, or "" for none.',
  );
}

export function isStandard({ quote, escape: mark }: CsvDialect): boolean {
  return quote === '"' && mark === '"';
}

export function checkedDelimiter(given: string | undefined): string | undefined {
  if (given === '\\t' || given === 'tab') return '\t';
  if (given === undefined || /^[^"\r\n\0\p{Surrogate}]$/u.test(given)) return given;
  throw new CisternError(
    'invalid_argument',
    `${JSON.stringify(given)} cannot be the delimiter.`,
    'Give one character other than a quote or a line end, such as ";" or "\\t".',
  );
}

/** Finds the quoted values in one text. */
export class Quoting {
  /** There is an escape other than the quote. */
  readonly hasEscape: boolean;
  private readonly text: string;
  private readonly dialect: CsvDialect;
  private readonly escapes: RegExp;
  private readonly beforeCellEnd: RegExp;
  /** Once a search has run to the end, so would every later one. */
  private neverCloses = false;

  constructor(text: string, dialect: CsvDialect) {
    this.text = text;
    this.dialect = dialect;
    this.hasEscape = dialect.escape !== '' && dialect.escape !== dialect.quote;
    const [delimiter, quote, mark] = [dialect.delimiter, dialect.quote, dialect.escape].map(escapePattern);
    // Before any other character it is text, as in C:\data.
    this.escapes = new RegExp(`${mark}(${[mark, quote, delimiter, '\r', '\n'].filter(Boolean).join('|')})`, 'g');
    this.beforeCellEnd = new RegExp(`${quote}(?= {0,8}(?:${delimiter}|[\r\n]|$))`, 'g');
  }

  /** The place of the quote that opens the cell at `start`, or -1. */
  opening(start: number): number {
    const place = this.text[start] === ' ' ? start + 1 : start;
    return this.text[place] === this.dialect.quote ? place : -1;
  }

  closing(open: number): number {
    const { text, dialect } = this;
    if (dialect.escape === '') {
      this.beforeCellEnd.lastIndex = open + 1;
      const found = this.neverCloses ? null : this.beforeCellEnd.exec(text);
      this.neverCloses = found === null;
      return found?.index ?? -1;
    }
    let close = text.indexOf(dialect.quote, open + 1);
    while (close !== -1) {
      const skipped = this.hasEscape
        ? Number(this.isEscaped(close, open + 1))
        : text[close + 1] === dialect.quote
          ? 2
          : 0;
      if (skipped === 0) break;
      close = text.indexOf(dialect.quote, close + skipped);
    }
    return close;
  }

  /** Whether an odd number of escapes, none before `floor`, leads up to this place. */
  isEscaped(place: number, floor: number): boolean {
    if (!this.hasEscape) return false;
    let first = place;
    while (first > floor && this.text[first - 1] === this.dialect.escape) first--;
    return (place - first) % 2 === 1;
  }

  unescaped(value: string): string {
    const { quote, escape: mark } = this.dialect;
    if (this.hasEscape) return value.replace(this.escapes, '$1');
    return mark ? value.replaceAll(quote + quote, () => quote) : value;
  }
}
