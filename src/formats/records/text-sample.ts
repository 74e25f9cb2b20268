import { looksLikeNumber } from '../text/number-spelling.ts';
import { isNumber, numberShape } from '../text/numbers.ts';

const MAYBE_DATE = /^(\d{1,4}[-/. ](\d\d?|[a-z]{3,9})[-/. ]|[a-z]{3,9} \d\d?,? )\d{1,4}(,?[ T]\d\d?:.{2,30})?$/i;
const MAX_SHAPES = 500;
/** More words than there are ways to say "no value", or a longer one, make a column text. */
const WORDS = { most: 20, length: 20 };

/** Of a column's strings, the few that show whether they are all numbers or all dates. */
export class TextSample {
  readonly texts: string[] = [];
  /** The strings are known to be plain text. */
  isText = false;
  private readonly shapes = new Set<string>();
  private words = 0;

  /** Whether the string was unlike all before it. */
  add(text: string): boolean {
    if (this.isText) return false;
    const shape = dataShape(text.trim());
    if (this.shapes.has(shape ?? text) || (shape && this.shapes.size > MAX_SHAPES)) return false;
    this.shapes.add(shape ?? text);
    this.texts.push(text);
    if (!shape) this.isText = ++this.words > WORDS.most || text.length > WORDS.length;
    return true;
  }
}

function dataShape(text: string): string | undefined {
  if (isNumber(text)) return `number ${text.startsWith('+')} ${numberShape(text)}`;
  if (!MAYBE_DATE.test(text) && !looksLikeNumber(text)) return undefined;
  return `written ${text.replace(/\d/g, '9').replace(/[a-z]/gi, 'a')}`;
}
