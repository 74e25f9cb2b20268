import { isDeepStrictEqual } from 'node:util';
import type { Call } from '../common/call.ts';
import { CisternError } from '../common/errors.ts';
import { newId } from '../common/ids.ts';
import type { Rows } from '../engines/duckdb/rows.ts';
import type { StoredResult } from '../engines/engine.ts';
import type { Dataset } from '../registry/datasets.ts';
import { type Parent, readParents } from '../registry/lineage.ts';
import type { Origin, Version } from '../registry/versions.ts';
import type { DataFile, StagedFile, StagedTable } from '../schema/table.ts';
import type { Column } from '../schema/types.ts';
import { KEYS } from '../store/keys.ts';
import type { DatasetReply } from './describe.ts';
import { stateOf } from './find.ts';
import type { Change, Labels, Target } from './publish.ts';
import type { Services } from './services.ts';
import { type Draft, writeVersion } from './write.ts';

export interface WriteRequest {
  name: string;
  mode: 'create' | 'replace' | 'append';
  tags?: string[];
  description?: string;
}

/** Rows to store, and where they come from. */
export interface Incoming extends Pick<Change, 'alsoCommit'> {
  rows: Rows | StoredResult;
  origin: Origin;
  parents: Parent[];
  warnings?: string[];
}

/** Stores rows as a dataset's next version. `open` is told the columns that they are to join, if any. */
export function storeRows(
  services: Services,
  request: WriteRequest,
  call: Call,
  open: (target: Target, existing?: Column[]) => Promise<Incoming>,
): Promise<DatasetReply> {
  return writeVersion(services, request.name, call, async (target) => {
    if (request.mode === 'create' && target.current) throw alreadyExists(request.name);
    const base = request.mode === 'append' ? target.current?.head : undefined;
    return draftRows(services, target, request, await open(target, base?.columns), base, call);
  });
}

async function draftRows(
  services: Services,
  drafted: Target,
  request: WriteRequest,
  { rows, origin, parents, alsoCommit, warnings = [] }: Incoming,
  base: Version | undefined,
  call: Call,
): Promise<Draft> {
  const staged = await writeRows(services, drafted.id, rows, base, call);
  const readsItself = parents.some((parent) => parent.id === drafted.id && !parent.pinned);
  const needsSameRows = readsItself || (base !== undefined && !staged.extendsBase);

  return async ({ current }) => {
    if (needsSameRows && current?.head.version !== drafted.current?.head.version) return undefined;
    if (base && !isDeepStrictEqual(current?.head.columns, base.columns)) return undefined;
    const change: Change = {
      operation: current ? request.mode : 'create',
      origin,
      parents,
      columns: staged.columns,
      files: (held) => (staged.extendsBase ? [...held, ...staged.files] : staged.files),
      continuesTable: staged.extendsBase,
      labels: (labels) => relabel(labels, request),
      warnings: [...warnings, ...staged.warnings],
      alsoCommit,
    };
    if (!current && request.mode !== 'create')
      change.warnings.push(`"${request.name}" did not exist, so it was created.`);
    return base && current ? onTopOf(services, current, change) : change;
  };
}

/** Puts rows in the store as files of a dataset. With `base`, they are to be appended to it. */
async function writeRows(
  services: Services,
  datasetId: string,
  rows: Incoming['rows'],
  base: Version | undefined,
  call: Call,
): Promise<Omit<StagedTable, 'files'> & { files: DataFile[] }> {
  if (rows.kind === 'stored' && rows.files && (!base || isDeepStrictEqual(rows.columns, base.columns))) {
    rows.keep();
    return { ...rows, files: rows.files, extendsBase: base !== undefined };
  }
  const { workers } = services;
  const [readable, directory, local] = await Promise.all([
    rows.kind === 'stored' ? rows.fetch() : rows,
    workers.stagingFolder(call),
    base && stateOf(services, base).then((state) => workers.localTable(state, call)),
  ]);
  const staged = await workers.run('writeTable', { rows: readable, directory, base: local }, call);
  return { ...staged, files: await storeFiles(services, datasetId, staged.files, call) };
}

export function storeFiles(
  { store }: Services,
  datasetId: string,
  files: StagedFile[],
  call: Call,
): Promise<DataFile[]> {
  return Promise.all(
    files.map(async ({ path, ...facts }) => {
      const key = `${KEYS.table(call.tenant.id, datasetId)}data/${newId()}.parquet`;
      await store.putFile(key, path, call.signal);
      return { ...facts, key };
    }),
  );
}

/** The earlier rows stay, and so does their lineage. No one query gives the whole any more. */
export async function onTopOf({ registry }: Services, { head }: Dataset, change: Change): Promise<Change> {
  const earlier = head.sql === null ? [] : await readParents(registry.db, head);
  const identity = (parent: Parent): string => (parent.pinned ? parent.writtenName : String(parent.id));
  const parents = new Map([...earlier, ...change.parents].map((parent) => [identity(parent), parent]));
  const { sql, dialect } = change.origin.sql === null ? head : change.origin;
  return { ...change, origin: { ...change.origin, sql, dialect, reproducible: false }, parents: [...parents.values()] };
}

function relabel(current: Labels, { mode, tags, description }: WriteRequest): Labels {
  const kept = mode === 'append' || tags === undefined ? current.tags : [];
  return { tags: [...new Set([...kept, ...(tags ?? [])])], description: description ?? current.description };
}

export function alreadyExists(name: string): CisternError {
  return new CisternError(
    'already_exists',
    `A dataset named "${name}" exists already.`,
    'Choose another name, or pass mode "replace" or "append".',
  );
}
