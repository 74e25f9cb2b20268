import { createReadStream } from 'node:fs';
import { MAX_ROW_BYTES } from '../../relations/limits.ts';
import { CHUNK_BYTES } from '../text/files.ts';
import type { CsvLayout } from './layout.ts';

/** What one quick look at every byte finds. Each is a reason for a slower and closer one. */
export interface Hazards {
  /**
   * DuckDB could misread the table without an error. It takes a lone carriage return among CRLFs for one of them, and
   * can swallow the character after it. And it drops a row that outruns its buffer at the end of the file.
   */
  misleads: boolean;
  /** A quoted value has the delimiters of whole rows, so its quotes may be text. */
  swallows: boolean;
  /** A backslash stands before a quote or the delimiter. */
  backslashes: boolean;
  /** An apostrophe stands before what could start a formula. */
  apostrophes: boolean;
  repeatsHeader: boolean;
}

/** Enough of the chunk before to see a delimiter and a space in front of a quote. */
const OVERLAP = 8;

export async function findHazards(path: string, layout: CsvLayout): Promise<Hazards> {
  const [delimiter = '', top = ''] = [layout.dialect.delimiter, layout.topText].map((text) =>
    Buffer.from(text).toString('latin1'),
  );
  const found = { misleads: false, swallows: false, backslashes: false, apostrophes: false, repeatsHeader: false };
  const quotes = new QuoteTracker(delimiter, layout.width);
  const header = layout.header && top.length > 2 ? top.slice(0, 200) : undefined;
  let before = '\n';
  let rowBytes = 0;
  for await (const chunk of createReadStream(path, {
    start: layout.start,
    encoding: 'latin1',
    highWaterMark: CHUNK_BYTES,
  })) {
    // With `+`, V8's optimiser copies the whole text again at each quote, and a few MB take minutes.
    const text = [before, chunk].join('');
    const loneReturn = text.includes('\r') && /\r[^\n]/.test(text);
    found.backslashes ||= text.includes('\\') && (text.includes('\\"') || text.includes(`\\${delimiter}`));
    found.apostrophes ||= text.includes("'") && /'[=+\-@\t\r]/.test(text);
    found.repeatsHeader ||= header !== undefined && text.includes(header, before.length + 1);
    // The row may also fill most of the chunks on either side.
    const tooLong = rowBytes > MAX_ROW_BYTES - 2 * CHUNK_BYTES;
    if (!tooLong) rowBytes = quotes.endsRow(text, before.length) ? 0 : rowBytes + chunk.length;
    found.misleads ||= loneReturn || rowBytes > MAX_ROW_BYTES - 2 * CHUNK_BYTES;
    before = text.slice(-OVERLAP);
  }
  found.misleads ||= before.endsWith('\r');
  return { ...found, swallows: quotes.swallows || (found.misleads && quotes.sawQuote) };
}

/** Follows the quotes through each chunk in turn. */
class QuoteTracker {
  swallows = false;
  sawQuote = false;
  private readonly delimiter: string;
  private readonly width: number;
  private state: 'plain' | 'quoted' | 'closed' = 'plain';
  /** The start of a quoted value that earlier chunks held. */
  private carried = '';

  constructor(delimiter: string, width: number) {
    this.delimiter = delimiter;
    this.width = width;
  }

  /** Whether the text from `from` on has a line end outside quotes. */
  endsRow(text: string, from: number): boolean {
    const startsCell = (at: number): boolean =>
      text[at - 1] === '\n' || text[at - 1] === '\r' || text.endsWith(this.delimiter, at);
    let found = false;
    let [position, open] = [from, from];
    let lineEnd = text.indexOf('\n', position);
    while (position < text.length) {
      const quote = text.indexOf('"', position);
      if (this.state !== 'quoted') {
        if (lineEnd !== -1 && lineEnd < position) lineEnd = text.indexOf('\n', position);
        found ||= lineEnd !== -1 && (quote === -1 || lineEnd < quote);
      }
      if (this.state === 'closed' && quote !== position) this.state = 'plain';
      if (quote === -1) break;
      // A quote in the middle of a plain value is text, and one straight after a closing quote is an escape.
      if (this.state === 'quoted') {
        this.state = 'closed';
        const spansLines = this.carried !== '' || (lineEnd !== -1 && lineEnd < quote);
        if (text[quote + 1] !== '"' && (spansLines || this.delimiter === '\t')) this.judge(text.slice(open, quote));
      } else if (this.state === 'closed') this.state = 'quoted';
      else if (startsCell(quote) || (text[quote - 1] === ' ' && startsCell(quote - 1))) {
        [this.state, this.sawQuote, this.carried, open] = ['quoted', true, '', quote];
        if (lineEnd !== -1 && lineEnd < quote) lineEnd = text.indexOf('\n', quote);
      }
      position = quote + 1;
    }
    if (this.state === 'quoted') this.carried += text.slice(open);
    return found;
  }

  private judge(end: string): void {
    if (this.swallows || this.width < 2) return;
    const value = this.carried + end;
    this.carried = '';
    if (!value.includes(this.delimiter)) return;
    const lineEnds = value.split(/\n\s*/).length - 1;
    this.swallows =
      this.delimiter === '\t' ||
      (lineEnds > 0 && value.split(this.delimiter).length - 1 === lineEnds * (this.width - 1));
  }
}
