import { isDeepStrictEqual } from 'node:util';
import { type Draft, writeVersion } from '../../catalog/commit.ts';
import type { DatasetReply } from '../../catalog/describe.ts';
import type { Change, Labels, WriteTarget } from '../../catalog/publish.ts';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { withAdded } from '../../registry/ancestry.ts';
import type { Dataset } from '../../registry/datasets.ts';
import { type Parent, readParents } from '../../registry/lineage.ts';
import type { Operation, Origin, Version } from '../../registry/versions.ts';
import type { Column } from '../../schema/types.ts';
import type { WriteContext } from '../context.ts';
import { compactAfterAppend } from './compact.ts';
import { startWritingRows, type WritableRows } from './stage.ts';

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
export interface Incoming extends Pick<Change, 'alsoCommit'> {
  rows: WritableRows;
  origin: Origin;
  parents: Parent[];
  warnings?: string[];
  /** The rows are made again if another version has taken the place of this one. */
  replacesOnly?: Version;
}

/** Stores rows as a dataset's next version. `open` is told the columns that they are to join, if any. */
export async function storeRows(
  context: WriteContext,
  request: WriteRequest,
  call: Call,
  open: (target: WriteTarget, existing?: Column[]) => Promise<Incoming>,
): Promise<DatasetReply> {
  checkKey(request);
  const reply = await writeVersion(context, request.name, call, async (target) => {
    if (request.mode === 'create' && target.current) throw alreadyExists(request.name);
    const base = addsRows(request) ? target.current?.head : undefined;
    return draftRows(context, target, request, await open(target, base?.columns), base, call);
  });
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

async function draftRows(
  context: WriteContext,
  drafted: WriteTarget,
  request: WriteRequest,
  { rows, origin, parents, alsoCommit, replacesOnly, warnings = [] }: Incoming,
  base: Version | undefined,
  call: Call,
): Promise<Draft> {
  const written = await startWritingRows(context, drafted.id, { rows, base, key: request.key }, call);
  const readsItself = parents.some((parent) => parent.id === drafted.id && !parent.pinned);
  const dependsOnRows = base !== undefined && (!written.extendsBase || request.key !== undefined);

  return async ({ current }) => {
    const [now, then] = [current?.head, drafted.current?.head];
    if ((readsItself || replacesOnly) && now?.version !== then?.version) return undefined;
    // Compaction keeps the version, but changes its files.
    if (dependsOnRows && now?.metadataKey !== then?.metadataKey) return undefined;
    if (base && !isDeepStrictEqual(now?.columns, base.columns)) return undefined;
    const change: Change = {
      operation: request.operation ?? (current ? request.mode : 'create'),
      origin,
      // What begins with an append gathers rows, and rebuilding it from its source would lose them.
      parents: addsRows(request) && !current ? withAdded([], parents) : parents,
      columns: written.columns,
      files: (held) => (written.extendsBase ? [...held, ...written.files] : written.files),
      stored: written.stored,
      continuesTable: written.extendsBase,
      labels: (labels) => relabel(labels, request),
      warnings: [...warnings, ...written.warnings],
      alsoCommit,
    };
    if (!current && request.mode !== 'create')
      change.warnings.push(`"${request.name}" did not exist, so it was created.`);
    return base && current ? onTopOf(context, current, change) : change;
  };
}

/** The earlier rows stay, and so does their lineage. No one query gives the whole any more. */
export async function onTopOf({ registry }: WriteContext, { head }: Dataset, change: Change): Promise<Change> {
  const earlier = head.sql === null ? [] : await readParents(registry.db, head);
  const { sql, dialect } = change.origin.sql === null ? head : change.origin;
  return {
    ...change,
    origin: { ...change.origin, sql, dialect, reproducible: false },
    parents: withAdded(earlier, change.parents),
  };
}

function relabel(current: Labels, request: WriteRequest): Partial<Labels> {
  const { tags, description } = request;
  const kept = addsRows(request) || tags === undefined ? current.tags : [];
  return { tags: [...new Set([...kept, ...(tags ?? [])])], description: description ?? current.description };
}

export function alreadyExists(name: string): CisternError {
  return new CisternError(
    'already_exists',
    `A dataset named "${name}" exists already.`,
    'Choose another name, or pass mode "replace" or "append".',
  );
}
