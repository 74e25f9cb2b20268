import { CisternError } from '../../common/errors.ts';
import { shorten } from '../../common/text.ts';
import type { Conventions } from '../../schema/imports.ts';
import { nameKey } from '../../schema/names.ts';
import { SKIP_HINT, type SkippedRows } from '../bad-rows.ts';
import { type Cell, entriesOf, jsonText, kindOf } from '../records/values.ts';
import { type JsonNode, piecesIn, splitMember } from './outline.ts';
import { parsePiece } from './parse.ts';
import { brokenJson, cutJson, type JsonFile, type JsonPosition, type Piece } from './pieces.ts';

/** A table of any shape as records, which can be read more than once. */
export interface JsonRows {
  /** The columns that come first, in order. An object's own order puts keys such as 2024 before the others. */
  names: string[];
  /** With `skipped`, bad rows are left out where the next can still be found. */
  batches(skipped: SkippedRows | undefined): AsyncIterable<Cell[]>;
  /** Complete once the rows were read. */
  warnings: Iterable<string>;
  conventions?: Conventions;
}

/** The members of a list. If it is the whole file, nothing may follow it. */
export async function* listPieces(file: JsonFile, { start, path }: JsonNode): AsyncIterable<Piece[]> {
  const end = yield* cutJson(file, start, 'members');
  if (path.length > 0) return;
  for await (const [extra] of cutJson(file, end, 'lines')) {
    if (extra) throw brokenJson(extra.line, 'there is more text after the end of the list');
  }
}

/** Makes a record of each piece, counting rows from 1. */
export async function* recordsOf(
  batches: AsyncIterable<Piece[]>,
  record: (piece: Piece, row: number) => Cell | [],
  skipped?: SkippedRows,
): AsyncIterable<Cell[]> {
  let count = 0;
  function attempt(piece: Piece): Cell | [] {
    try {
      return record(piece, ++count);
    } catch (error) {
      if (!skipped || !(error instanceof CisternError) || error.code !== 'bad_data') throw error;
      skipped.add(piece.line);
      return [];
    }
  }
  for await (const pieces of batches) yield pieces.flatMap(attempt);
}

function objectCell(value: unknown, row: number, place = 'Row', hint = ''): Cell {
  if (value !== null && kindOf(value) === 'object') return { value, row };
  throw new CisternError(
    'bad_data',
    `${place} ${row} is ${shorten(jsonText(value), 100)}, not an object.`,
    `Send one object for each row, such as {"id": 1}, or say where the rows are in options.path.${hint}`,
  );
}

export function objectRows(pieces: () => AsyncIterable<Piece[]>): JsonRows {
  const record = (piece: Piece, row: number): Cell => objectCell(parsePiece(piece), row);
  return { names: [], warnings: [], batches: () => recordsOf(pieces(), record) };
}

export function lineRows(file: JsonFile, start: JsonPosition): JsonRows {
  const hint = ` ${SKIP_HINT}`;
  const record = (piece: Piece): Cell => objectCell(parsePiece(piece, hint), piece.line, 'Line', hint);
  return { names: [], warnings: [], batches: (skipped) => recordsOf(cutJson(file, start, 'lines'), record, skipped) };
}

export async function keyedRows(file: JsonFile, node: JsonNode): Promise<JsonRows> {
  const fieldsOf = (value: Piece): [string, unknown][] => entriesOf(parsePiece(value) ?? {});
  const taken = new Set<string>();
  for await (const pieces of piecesIn(file, node)) {
    for (const piece of pieces.filter(({ text }) => /"key(_\d+)?"|\\u00[4-7]/i.test(text))) {
      for (const [key] of fieldsOf(splitMember(piece).value)) if (/^key(_\d+)?$/i.test(key)) taken.add(key);
    }
  }
  const name = freeName('key', taken);
  function record(piece: Piece, row: number): Cell {
    const { key, value } = splitMember(piece);
    return { value: { [name]: key, ...(parsePiece(value) as object | null) }, row };
  }
  return {
    names: [name],
    warnings: [`The key of each record is in the column "${name}".`],
    batches: () => recordsOf(piecesIn(file, node), record),
  };
}

/** A name for a column of row labels that no other column has. */
export function freeName(stem: string, others: Iterable<string>): string {
  const taken = new Set(Array.from(others, nameKey));
  let name = stem;
  for (let suffix = 2; taken.has(name); suffix++) name = `${stem}_${suffix}`;
  return name;
}
