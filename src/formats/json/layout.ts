import { listNames, shorten } from '../../common/text.ts';
import { MAX_ROW_BYTES } from '../../relations/limits.ts';
import { readEdge } from '../text/files.ts';
import { parsePiece } from './parse.ts';
import { type Cut, cutJson, type JsonPosition } from './pieces.ts';

/** Where the records are in a JSON file. */
export interface JsonLayout {
  start: JsonPosition;
  cut: Cut;
  /** The records are the whole file, so nothing may follow them. */
  whole: boolean;
  warnings: string[];
}

const MEMBER = /^("(?:[^"\\]|\\.){0,1000}")\s*:\s*(?=(\[\s*\{)?)/;
const MAX_KEYS_KEPT = 1000;

export async function findJsonLayout(path: string): Promise<JsonLayout> {
  const head = (await readEdge(path, 'start', MAX_ROW_BYTES + 2 ** 10)).toString();
  const text = head.trimStart();
  const start = after({ offset: 0, line: 1 }, head.slice(0, head.length - text.length));
  const layout = (cut: Cut): JsonLayout => ({ start, cut, whole: true, warnings: [] });
  if (text.startsWith('[')) return layout('members');
  if (isLineDelimited(text)) return layout('lines');
  if (await hasSeveralValues(path, start)) return layout('values');
  return unwrap(path, start);
}

function after({ offset, line }: JsonPosition, text: string): JsonPosition {
  return { offset: offset + Buffer.byteLength(text), line: line + text.split('\n').length - 1 };
}

/** The first line may be the broken one, so the next two can speak for the file. */
function isLineDelimited(text: string): boolean {
  const [first = '', ...rest] = text.split(/\n\s*/, 3).filter(Boolean);
  return rest.length > 0 && (isObject(first) || rest.every(isObject));
}

function isObject(line: string): boolean {
  try {
    return line.startsWith('{') && Boolean(JSON.parse(line));
  } catch {
    return false;
  }
}

async function hasSeveralValues(path: string, start: JsonPosition): Promise<boolean> {
  let count = 0;
  for await (const pieces of cutJson(path, start, 'values')) {
    count += pieces.length;
    if (count > 1) return true;
  }
  return false;
}

/** An object is one row, unless it wraps exactly one list of objects, as the replies of most APIs do. */
async function unwrap(path: string, start: JsonPosition): Promise<JsonLayout> {
  const lists: { key: string; start: JsonPosition }[] = [];
  const others: string[] = [];
  for await (const pieces of cutJson(path, start, 'members')) {
    for (const piece of pieces) {
      if (!piece.tooLong) parsePiece({ ...piece, text: `{${piece.text}}` });
      const [label = '', quoted = '""', list] = MEMBER.exec(piece.text) ?? [];
      const key = shorten(quoted.slice(1, -1), 128);
      if (list && lists.length < MAX_KEYS_KEPT) lists.push({ key, start: after(piece, label) });
      else if (others.length < MAX_KEYS_KEPT) others.push(key);
    }
  }
  const [list] = lists;
  if (list && lists.length === 1) {
    const rest = others.length > 0 ? ` The object's other keys (${listNames(others)}) were left out.` : '';
    const warnings = [`The rows were taken from the list under "${list.key}".${rest}`];
    return { start: list.start, cut: 'members', whole: false, warnings };
  }
  const several = list ? ` It has several lists of objects (${listNames(lists.map(({ key }) => key))}).` : '';
  return {
    start,
    cut: 'values',
    whole: true,
    warnings: [`The file is one object, and was read as one row.${several}`],
  };
}
