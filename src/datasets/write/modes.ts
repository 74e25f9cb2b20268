import { isDeepStrictEqual } from 'node:util';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { reshape } from '../../schema/shape.ts';
import type { FilesContext } from '../context.ts';
import { advance, type Draft, type StagedRows } from './draft.ts';
import { stageAnew, stageAppended, stageWhole, type WritableRows } from './stage.ts';
import { stageUpserted } from './upsert.ts';

/** How new rows meet those of a dataset. */
export interface Writing {
  mode: 'create' | 'replace' | 'append' | 'upsert';
  /** The columns by which an upsert finds rows. */
  key?: string[];
  sort_by?: string[];
}

export function checkKey({ mode, key }: Writing): void {
  if ((mode === 'upsert') === (key !== undefined)) return;
  const hint = 'Pass mode "upsert" with key, a list of the columns that identify a row.';
  throw new CisternError('invalid_argument', key ? `Mode "${mode}" takes no key.` : 'An upsert needs a key.', hint);
}

export function addsRows({ mode }: Writing): boolean {
  return mode === 'append' || mode === 'upsert';
}

export async function stageRows(
  context: FilesContext,
  draft: Draft,
  { mode, key, sort_by: sortBy }: Writing,
  rows: WritableRows,
  call: Call,
): Promise<StagedRows> {
  if (!key && (mode !== 'append' || draft.columns.length === 0)) return stageWhole(context, draft, rows, sortBy, call);
  const staged = await (key
    ? stageUpserted(context, draft, rows, key, call)
    : stageAppended(context, draft, rows, call));
  const shape = reshape(staged.shape, staged.shape, sortBy);
  if (!sortBy?.length || isDeepStrictEqual(shape.traits.sortBy, draft.traits.sortBy)) return { ...staged, shape };
  // A new order is that of the stored rows too.
  const sorted = await stageAnew(context, await advance(draft, staged), shape, sortBy, call);
  return { ...staged, ...sorted, warnings: staged.warnings };
}
