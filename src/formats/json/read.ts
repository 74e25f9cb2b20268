import { CisternError } from '../../common/errors.ts';
import { shorten } from '../../common/text.ts';
import type { Relation, Workspace } from '../../relations/relation.ts';
import { SKIP_HINT, SkippedRows } from '../bad-rows.ts';
import { recordsRelation } from '../records/read.ts';
import { keyRespeller } from '../records/spellings.ts';
import { type Cell, jsonText, kindOf } from '../records/values.ts';
import { Witnesses } from '../records/witnesses.ts';
import type { ReadHints } from '../text/hints.ts';
import { findJsonLayout, type JsonLayout } from './layout.ts';
import { parsePiece } from './parse.ts';
import { brokenJson, cutJson, type Piece } from './pieces.ts';

/** Reads a UTF-8 file of JSON or NDJSON twice, to decide the types and then to convert it, and never holds it whole. */
export async function readJson(workspace: Workspace, path: string, hints: ReadHints): Promise<Relation> {
  const layout = await findJsonLayout(path);
  const skips = layout.cut === 'lines' && hints.options?.bad_rows === 'skip';
  const skipped = new SkippedRows();
  const witnesses = new Witnesses(hints);
  for await (const batch of records(path, layout, hints, skips ? skipped : undefined)) witnesses.add(batch);

  const again = records(path, layout, hints, skips ? new SkippedRows() : undefined);
  const relation = await recordsRelation(workspace, witnesses.groups, again, hints);
  return { ...relation, warnings: [...layout.warnings, ...skipped.warnings(), ...relation.warnings] };
}

async function* records(
  path: string,
  layout: JsonLayout,
  { updates }: ReadHints,
  skipped: SkippedRows | undefined,
): AsyncIterable<Cell[]> {
  const byLine = layout.cut === 'lines';
  const hint = byLine ? ` ${SKIP_HINT}` : '';
  const respell = updates ? keyRespeller() : (cell: Cell): Cell => cell;
  let count = 0;

  function record(piece: Piece): Cell | [] {
    const row = byLine ? piece.line : ++count;
    try {
      const value = parsePiece(piece, hint);
      if (value !== null && kindOf(value) === 'object') return respell({ value, row });
      throw new CisternError(
        'bad_data',
        `${byLine ? 'Line' : 'Row'} ${row} is ${shorten(jsonText(value), 100)}, not an object.`,
        `Send one object for each row, such as {"id": 1}.${hint}`,
      );
    } catch (error) {
      if (!skipped || !(error instanceof CisternError) || error.code !== 'bad_data') throw error;
      skipped.add(piece.line);
      return [];
    }
  }

  for await (const pieces of piecesOf(path, layout)) yield pieces.flatMap(record);
}

async function* piecesOf(path: string, { start, cut, whole }: JsonLayout): AsyncIterable<Piece[]> {
  const end = yield* cutJson(path, start, cut);
  if (!whole) return;
  for await (const [extra] of cutJson(path, end, 'lines')) {
    if (extra) throw brokenJson(extra.line, 'there is more text after the end of the list');
  }
}
