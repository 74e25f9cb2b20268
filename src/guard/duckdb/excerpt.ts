import { scanSql } from '../tokens.ts';

const EXCERPT = /(LINE (\d+): (?:\.\.\.)?)(.*?)(?:\.\.\.)?\n( *)\^/;
const WIDE = /[\p{Emoji_Presentation}\p{Script=Han}\u3000-\u30FF\uAC00-\uD7A3\uFF01-\uFF60]/u;
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Mn}]/u;

/**
 * Finds the place in `sql` that the caret under DuckDB's `LINE n:` excerpt points at, or nothing when in doubt.
 *
 * Inside `query('…')` DuckDB counts from the start of the inner text but draws on the outer, so its caret is wrong.
 * The text is bound before it is wrapped, which makes errors found `whileBinding` safe. Later ones must prove it.
 */
export function locateExcerpt(sql: string, excerpt: string, whileBinding: boolean): number | undefined {
  const [, label, lineNumber, shown, indent] = EXCERPT.exec(excerpt) ?? [];
  if (label === undefined || !shown || indent === undefined) return undefined;
  const lines = sql.split(/(?<=\n)/);
  const line = lines[Number(lineNumber) - 1] ?? '';
  const within = line.indexOf(shown);
  if (within === -1 || within !== line.lastIndexOf(shown)) return undefined;
  const start = lines.slice(0, Number(lineNumber) - 1).join('').length + within;
  const index = start + lengthOfWidth(shown, indent.length - label.length);
  const isUnwrapped = whileBinding || start === 0 || /^(?:::|cast\s*\()/i.test(sql.slice(index, index + 16));
  return isUnwrapped && scanSql(sql).tokens.some((token) => token.start === index) ? index : undefined;
}

/** The caret is placed by terminal cells. */
function lengthOfWidth(text: string, width: number): number {
  let length = 0;
  let cells = 0;
  for (const character of text) {
    if (!INVISIBLE.test(character)) {
      if (cells >= width) break;
      cells += WIDE.test(character) ? 2 : 1;
    }
    length += character.length;
  }
  return length;
}
