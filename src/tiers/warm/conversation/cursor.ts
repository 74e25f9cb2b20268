/** What a reader of one user's memories needs to go on. It is all in the cursor, so any replica can answer. */
import { CisternError } from '../../../common/errors.ts';
import { sha256 } from '../../../common/ids.ts';

/** Stands for a memory in a cursor, which then holds no ids. 48 bits fit a JSON number. */
export const MARK_SQL = 'bitShiftRight(sipHash64(id, session_id), 16)';
/** More would make a cursor too long to pass around. */
export const MOST_MARKS = 200;
export const MOST_CURSOR_CHARACTERS = 2500;

export interface ListCursor {
  /** Marks of memories that were given, and whose place a write may move: ranked ones, and facts. */
  given: number[];
  /** The last place in the order by time, as integers with commas between them. */
  after?: string;
}

/** Within a text that is longer than a reply. */
export interface TextCursor {
  mark: number;
  offset: number;
}

export type Cursor = ListCursor | TextCursor;

const CHECK_LENGTH = 6;
const IN_LIST = /^l((?:-?\d{1,19}_){3}\d{1,15})?((?:\.[\da-z]{1,10})*)$/;
const IN_TEXT = /^t(\d{1,15})\.(\d{1,7})$/;

/** `search` is whatever chose the rows. A cursor that went with another would skip some without a word. */
export function writeCursor(cursor: Cursor, search: unknown): string {
  const body =
    'given' in cursor
      ? [`l${cursor.after?.replaceAll(',', '_') ?? ''}`, ...cursor.given.map((mark) => mark.toString(36))].join('.')
      : `t${cursor.mark}.${cursor.offset}`;
  return checkOf(body, search) + body;
}

export function readCursor(text: string, search: unknown): Cursor {
  const body = text.slice(CHECK_LENGTH);
  if (text.startsWith(checkOf(body, search))) {
    const [inText, inList] = [IN_TEXT.exec(body), IN_LIST.exec(body)];
    if (inText) return { mark: Number(inText[1]), offset: Number(inText[2]) };
    if (inList) {
      const [, after, marks = ''] = inList;
      const given = marks.split('.').slice(1);
      return { given: given.map((mark) => Number.parseInt(mark, 36)), after: after?.replaceAll('_', ',') };
    }
  }
  const hint = 'Pass the next_cursor of the last reply with the same other arguments, or none for the first page.';
  throw new CisternError('invalid_argument', 'This cursor did not come from this search.', hint);
}

function checkOf(body: string, search: unknown): string {
  return sha256(JSON.stringify([body, search])).slice(0, CHECK_LENGTH);
}
