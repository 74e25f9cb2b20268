import { withQueryTimeout } from '../../catalog/bind.ts';
import { getVersion } from '../../catalog/find.ts';
import { openVersion } from '../../catalog/open.ts';
import { resolveDatasetName } from '../../catalog/resolve.ts';
import { type ColumnChanges, compareColumns } from '../../catalog/schema-change.ts';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { jsonBytes, takeWithin } from '../../common/json.ts';
import type { Preview } from '../../formats/preview/page.ts';
import type { Version } from '../../registry/versions.ts';
import type { RowChanges } from '../../relations/compare.ts';
import { findColumn, nameKey } from '../../schema/names.ts';
import { type ColumnPair, pairColumns } from '../../schema/shape.ts';
import type { ReadContext } from '../context.ts';

/** Of each kind of change. */
const MOST_EXAMPLES = 10;
const MOST_COLUMNS = 200;
const REPLY_BYTES = 31_000;
const COLUMN_LIST_BYTES = 3000;

export interface DiffRequest {
  name: string;
  from?: number;
  to?: number;
  key?: string[];
}

export type DiffReply = {
  from: number;
  to: number;
  rows: RowChanges;
  columns: ColumnChanges;
  examples: Preview;
  warnings: string[];
};

export async function diff(context: ReadContext, request: DiffRequest, call: Call): Promise<DiffReply> {
  const dataset = await resolveDatasetName(context, request.name, call);
  const after = await getVersion(context, dataset, request.to, call);
  const from = request.from ?? after.version - 1;
  if (from === 0) {
    const message = `Version 1 of "${dataset.name}" is its first, so there is none before it to compare with.`;
    throw new CisternError('not_found', message, 'recall_dataset shows its rows.');
  }
  const before = await getVersion(context, dataset, from, call);
  const pairs = pairColumns(before, after);
  const key = (request.key ?? []).map((name) => keyIndex(pairs, name, after));
  const { rows, examples } = await compare(context, before, after, { pairs, key }, withQueryTimeout(context, call));

  const all = compareColumns(before, after);
  const columns: ColumnChanges = {
    added: takeWithin(all.added, COLUMN_LIST_BYTES),
    removed: takeWithin(all.removed, COLUMN_LIST_BYTES),
    renamed: takeWithin(all.renamed, COLUMN_LIST_BYTES),
    retyped: takeWithin(all.retyped, COLUMN_LIST_BYTES),
  };
  const unlisted = Object.values(all).flat().length - Object.values(columns).flat().length;
  const isCut = pairs.length > MOST_COLUMNS && examples.rows.length > 0;
  const warnings = [
    ...(isCut ? [`The examples show at most the first ${MOST_COLUMNS} of ${pairs.length} columns.`] : []),
    ...(unlisted > 0 ? [`${unlisted} more changes of columns do not fit in a reply.`] : []),
    ...(all.added.length + all.removed.length > 0 ? ['Rows are compared in the columns that both versions have.'] : []),
  ];
  const reply = { from, to: after.version, rows, columns, examples: { ...examples, rows: [] }, warnings };
  const shown = takeWithin(examples.rows, REPLY_BYTES - jsonBytes(reply));
  const truncated = isCut || examples.truncated || shown.length < rows.added + rows.removed + 2 * rows.changed;
  return { ...reply, examples: { ...examples, rows: shown, row_count: shown.length, truncated } };
}

/** A renamed column may be given by either name. */
function keyIndex(pairs: ColumnPair[], name: string, after: Version): number {
  const indexOf = (side: keyof ColumnPair): number =>
    pairs.findIndex((pair) => nameKey(pair[side].name) === nameKey(name));
  const index = indexOf('now') === -1 ? indexOf('old') : indexOf('now');
  if (index !== -1) return index;
  const message = `The key "${findColumn(after.columns, name, 'key').name}" is a column of only one of the two versions.`;
  throw new CisternError('invalid_argument', message, 'Choose a key that both have, or none.');
}

/** A file that both versions have holds the same rows in each, so it is never opened. */
async function compare(
  context: ReadContext,
  before: Version,
  after: Version,
  matching: { pairs: ColumnPair[]; key: number[] },
  call: Call,
): Promise<Pick<DiffReply, 'rows' | 'examples'>> {
  if (matching.pairs.length === 0) {
    const examples = {
      columns: ['change'],
      column_types: ['varchar'],
      rows: [],
      row_count: 0,
      truncated: false,
      warnings: [],
    };
    return { rows: { added: after.rowCount, removed: before.rowCount, changed: 0 }, examples };
  }
  const { workers, store } = context;
  const keysOf = async (version: Version): Promise<Set<string>> =>
    new Set((await openVersion(context, version)).files.map(({ key }) => key));
  const [old, now] = await Promise.all([keysOf(before), keysOf(after)]);
  const only = (these: Set<string>, others: Set<string>): Promise<string[]> =>
    store.localPaths(
      [...these].filter((key) => !others.has(key)),
      call,
    );
  const files = { oldPaths: await only(old, now), newPaths: await only(now, old) };
  const input = {
    ...matching,
    ...files,
    mostExamples: MOST_EXAMPLES,
    mostColumns: MOST_COLUMNS,
    directory: await workers.stagingFolder(call),
  };
  const { rows, examples } = await workers.run('compareRows', input, call);
  return { rows, examples: examples.preview };
}
