import { randomUUID } from 'node:crypto';
import { CisternError } from '../../common/errors.ts';
import { parseExactJson } from '../../common/json.ts';
import { shorten } from '../../common/text.ts';
import { MAX_ROW_BYTES } from '../../relations/limits.ts';
import { brokenJson, type Piece } from './pieces.ts';

const MAYBE_NON_FINITE = /[:,[]\s*(NaN|-?Infinity)\s*[,}\]]/;
const LONG_OR_NON_FINITE = /^-?(NaN|Infinity|[\d.]{16}|[\d.]+[eE])[^,]*$/;
const STRING_OR_NON_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"|NaN|-?Infinity/g;
/** Random, so that no string in a file can be taken for it. */
const MARK = randomUUID();

/** JSON has no NaN or Infinity, but Python writes them by default. */
function parseWithNonFinite(text: string): unknown {
  const marked = text.replace(STRING_OR_NON_FINITE, (token) => (token.startsWith('"') ? token : `"${MARK}${token}"`));
  const revive = (value: unknown): unknown => {
    if (typeof value === 'string') return value.startsWith(MARK) ? Number(value.slice(MARK.length)) : value;
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return value.map(revive);
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, revive(member)]));
  };
  return revive(parseExactJson(marked));
}

function parseText(text: string): unknown {
  return MAYBE_NON_FINITE.test(text) ? parseWithNonFinite(text) : parseExactJson(text);
}

export function recordTooLong(line: number): CisternError {
  return new CisternError(
    'limit_exceeded',
    `The record at line ${line} is longer than the limit of ${MAX_ROW_BYTES / 2 ** 20} MiB.`,
    'Upload one list of objects or one object on each line, or say where the rows are in options.path. ' +
      'If a row really is that long, upload Parquet.',
  );
}

/** A piece's value, with every digit of its numbers. */
export function parsePiece({ text, line, tooLong }: Piece, hint = ''): unknown {
  if (tooLong) throw recordTooLong(line);
  try {
    // Long and non-finite numbers are noticed only inside a list or an object.
    return LONG_OR_NON_FINITE.test(text) ? (parseText(`[${text}]`) as unknown[])[0] : parseText(text);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const [, reason = error.message, position = 0] = /^(.*?)(?: in JSON)? at position (\d+)/s.exec(error.message) ?? [];
    const linesBefore = text.slice(0, Number(position)).split('\n').length - 1;
    throw brokenJson(line + linesBefore, shorten(reason.replace(/ is not valid JSON$/, ''), 120), hint);
  }
}
