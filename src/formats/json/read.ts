import { open } from 'node:fs/promises';
import type { ReadRelation, Workspace } from '../../relations/relation.ts';
import { SkippedRows } from '../bad-rows.ts';
import { recordsRelation } from '../records/read.ts';
import { keyRespeller } from '../records/spellings.ts';
import type { Cell } from '../records/values.ts';
import { Witnesses } from '../records/witnesses.ts';
import type { ReadHints } from '../text/hints.ts';
import { columnRows } from './columns.ts';
import { findJsonLayout, type JsonLayout } from './layout.ts';
import { listRows } from './lists.ts';
import { cutJson, type JsonFile } from './pieces.ts';
import { type JsonRows, keyedRows, lineRows, listPieces, objectRows } from './rows.ts';

/** Reads a UTF-8 file of JSON or NDJSON twice, to decide the types and then to convert it, and never holds it whole. */
export async function readJson(workspace: Workspace, path: string, hints: ReadHints): Promise<ReadRelation> {
  const handle = await open(path);
  try {
    return await readRows(workspace, { path, handle, size: (await handle.stat()).size }, hints);
  } finally {
    await handle.close();
  }
}

async function readRows(workspace: Workspace, file: JsonFile, hints: ReadHints): Promise<ReadRelation> {
  const { rows: place, path, warnings } = await findJsonLayout(file, hints);
  const rows = await rowsAt(file, place, hints);
  async function* records(skipped: SkippedRows): AsyncIterable<Cell[]> {
    const respell = hints.updates ? keyRespeller() : undefined;
    for await (const batch of rows.batches(hints.options?.bad_rows === 'skip' ? skipped : undefined)) {
      yield respell ? batch.map(respell) : batch;
    }
  }

  const skipped = new SkippedRows();
  const witnesses = new Witnesses(hints);
  for await (const batch of records(skipped)) witnesses.add(batch);
  const groups = new Map([...rows.names.map((name): [string, Cell[]] => [name, []]), ...witnesses.groups]);
  const relation = await recordsRelation(workspace, groups, records(new SkippedRows()), hints);
  return {
    ...relation,
    warnings: [...warnings, ...rows.warnings, ...skipped.warnings(), ...relation.warnings],
    conventions: { ...rows.conventions, ...(path && { path }) },
    part: path,
  };
}

function rowsAt(file: JsonFile, place: JsonLayout['rows'], hints: ReadHints): JsonRows | Promise<JsonRows> {
  switch (place.shape) {
    case 'lines':
      return lineRows(file, place.start);
    case 'values':
      return objectRows(() => cutJson(file, place.start, 'values'));
    case 'records':
      return objectRows(() => listPieces(file, place.node));
    case 'keyed':
      return keyedRows(file, place.node);
    case 'columns':
      return columnRows(file, place.columns);
    case 'lists':
      return listRows(file, place, hints);
  }
}
