import { CisternError } from '../../common/errors.ts';
import { shorten } from '../../common/text.ts';
import { checkColumnCount, MAX_ROW_BYTES } from '../../relations/limits.ts';
import { uniqueNames } from '../../schema/names.ts';
import type { Cell } from '../records/values.ts';
import { type JsonNode, piecesIn, splitMember } from './outline.ts';
import { parsePiece, recordTooLong } from './parse.ts';
import type { JsonFile, Piece } from './pieces.ts';
import { freeName, type JsonRows } from './rows.ts';

/** What is read ahead of all the columns together, and the least for one. */
const READ_AHEAD = { bytes: 2 ** 18, least: 2 ** 9 };

/** Reads lists or objects side by side, and gives one piece of each for a row. */
export async function* sideBySide(file: JsonFile, nodes: JsonNode[]): AsyncIterable<Piece[][]> {
  const batchBytes = Math.max(READ_AHEAD.least, Math.floor(READ_AHEAD.bytes / nodes.length));
  const cursors = nodes.map((node) => ({
    node,
    batches: piecesIn(file, node, batchBytes)[Symbol.asyncIterator](),
    waiting: [] as Piece[],
  }));
  for (;;) {
    let rowBytes = 0;
    for (const cursor of cursors) {
      while (cursor.waiting.length === 0) {
        const { done, value } = await cursor.batches.next();
        if (done) break;
        cursor.waiting = value;
      }
      const [next] = cursor.waiting;
      rowBytes += next?.bytes ?? 0;
      if (next && rowBytes > MAX_ROW_BYTES) throw recordTooLong(next.line);
    }
    const count = Math.min(...cursors.map(({ waiting }) => waiting.length));
    if (count === 0) break;
    const columns = cursors.map(({ waiting }) => waiting.splice(0, count));
    yield Array.from({ length: count }, (_, row) => columns.map((pieces) => pieces[row] as Piece));
  }
  const longer = cursors.find(({ waiting }) => waiting.length > 0);
  if (longer) throw uneven(longer.node, 'has more values than the others');
}

/** Whether the rows are only numbered from 0, as pandas numbers those that have no labels. */
export async function isRowCount(file: JsonFile, node: JsonNode): Promise<boolean> {
  let row = 0;
  const labelOf = (piece: Piece): string => (node.kind === 'list' ? piece.text.trim() : splitMember(piece).key);
  for await (const pieces of piecesIn(file, node)) {
    if (pieces.some((piece) => labelOf(piece) !== String(row++))) return false;
  }
  return true;
}

export async function columnRows(file: JsonFile, columns: JsonNode[]): Promise<JsonRows> {
  checkColumnCount(columns.length);
  const { names, warnings } = uniqueNames(columns.map(({ key }) => key));
  const keyed = columns.find(({ kind }) => kind === 'object');
  const index = keyed && !(await isRowCount(file, keyed)) ? freeName('index', names) : undefined;

  function entries(pieces: Piece[]): [string, unknown][] {
    if (!keyed) return pieces.map((piece, column) => [names[column] as string, parsePiece(piece)]);
    const members = pieces.map(splitMember);
    const label = members[0]?.key;
    const stray = members.findIndex(({ key }) => key !== label);
    if (stray !== -1) throw uneven(columns[stray] as JsonNode, 'has other keys than the first column');
    const values = members.map(({ value }, column): [string, unknown] => [names[column] as string, parsePiece(value)]);
    return index ? [[index, label], ...values] : values;
  }
  async function* batches(): AsyncIterable<Cell[]> {
    let row = 0;
    for await (const rows of sideBySide(file, columns)) {
      yield rows.map((pieces) => ({ value: Object.fromEntries(entries(pieces)), row: ++row }));
    }
  }
  if (!index) return { names, warnings, batches };
  return { names: [index, ...names], warnings: [labelsWarning(index), ...warnings], batches };
}

export function labelsWarning(column: string): string {
  return `The label of each row is in the column "${column}".`;
}

function uneven({ path }: JsonNode, problem: string): CisternError {
  return new CisternError(
    'bad_data',
    `"${shorten(path.join('.'), 128)}" ${problem}, so the rows cannot be put together.`,
    'Send one object for each row, or name other rows in options.path.',
  );
}
