import type { Change, NewVersion, WriteTarget } from '../../catalog/change.ts';
import type { StagedChange } from '../../catalog/commit.ts';
import { commit } from '../../catalog/commit.ts';
import type { DatasetReply } from '../../catalog/describe.ts';
import { describeChange } from '../../catalog/describe.ts';
import { alreadyExists } from '../../catalog/names.ts';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import type { Operation } from '../../registry/versions.ts';
import { schemaOf, withoutIds } from '../../schema/fields.ts';
import type { Column } from '../../schema/types.ts';
import type { WriteContext } from '../context.ts';
import { compactAfterAppend } from './compact.ts';
import type { StagedRows } from './stage.ts';
import { stageAppended, stageWhole, type WritableRows } from './stage.ts';
import { stageUpserted } from './upsert.ts';

export interface WriteRequest {
  name: string;
  mode: 'create' | 'replace' | 'append' | 'upsert';
  /** The columns by which an upsert finds rows. */
  key?: string[];
  /** What the history calls it, where the mode does not say. */
  operation?: Operation;
  tags?: string[];
  description?: string;
}

/** Rows to store, and where they come from. */
export interface Incoming
  extends Pick<NewVersion, 'origin' | 'query' | 'parents'>,
    Partial<Pick<Change, 'requires' | 'spends' | 'warnings'>> {
  rows: WritableRows;
}

/** Stores rows as a dataset's next version. `open` is told the columns that they are to join, if any. */
export async function storeRows(
  context: WriteContext,
  request: WriteRequest,
  call: Call,
  open: (target: WriteTarget, existing?: Column[]) => Promise<Incoming>,
): Promise<DatasetReply> {
  checkKey(request);
  const stage = async (target: WriteTarget): Promise<StagedChange> => {
    if (request.mode === 'create' && target.current) throw alreadyExists(request.name);
    const base = addsRows(request) ? target.current?.head : undefined;
    const incoming = await open(target, base && withoutIds(base.columns));
    return changeOf(target, request, incoming, await stageRows(context, target, request, incoming.rows, call));
  };
  const reply = await commit(context, { name: request.name, stage, describe: describeChange }, call);
  if (addsRows(request)) await compactAfterAppend(context, request.name, call);
  return reply;
}

export function checkKey({ mode, key }: WriteRequest): void {
  if ((mode === 'upsert') === (key !== undefined)) return;
  const hint = 'Pass mode "upsert" with key, a list of the columns that identify a row.';
  throw new CisternError('invalid_argument', key ? `Mode "${mode}" takes no key.` : 'An upsert needs a key.', hint);
}

function addsRows({ mode }: WriteRequest): boolean {
  return mode === 'append' || mode === 'upsert';
}

function stageRows(
  context: WriteContext,
  target: WriteTarget,
  { mode, key }: WriteRequest,
  rows: WritableRows,
  call: Call,
): Promise<StagedRows> {
  if (key) return stageUpserted(context, target, rows, key, call);
  if (mode === 'append' && target.current) return stageAppended(context, target.current.head, rows, call);
  return stageWhole(context, target, rows, call);
}

function changeOf(
  { id, current }: WriteTarget,
  request: WriteRequest,
  incoming: Incoming,
  staged: StagedRows,
): StagedChange {
  const { origin, query, parents, spends, warnings = [] } = incoming;
  const { name, mode, tags, description } = request;
  const requires = [...(incoming.requires ?? [])];
  if (current) requires.push({ kind: 'schema', schema: schemaOf(current.head) });
  const readsItself = parents.some((parent) => parent.id === id && !parent.pinned);
  if (current && (readsItself || staged.readsRows)) requires.push({ kind: 'version', version: current.head.version });
  const created = !current && mode !== 'create' ? [`"${name}" did not exist, so it was created.`] : [];
  return {
    requires,
    update: {
      kind: 'version',
      operation: request.operation ?? (current ? mode : 'create'),
      origin,
      query,
      parents,
      // Also for what begins with an append: it gathers rows, and rebuilding it from its source would lose them.
      keepsRows: addsRows(request),
      schema: staged.schema,
      files: staged.files,
    },
    labels: { description, ...(addsRows(request) ? { moreTags: tags } : { tags }) },
    spends,
    warnings: [...warnings, ...staged.warnings, ...created],
    storing: staged.storing,
  };
}
