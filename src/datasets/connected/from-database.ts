import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import type { ReadHints } from '../../formats/text/hints.ts';
import { withoutIds } from '../../schema/fields.ts';
import type { SpooledRows } from '../../schema/spool.ts';
import { type LocalTable, totalsOf } from '../../schema/table.ts';
import { type Column, typeName } from '../../schema/types.ts';
import type { ConnectionSettings } from '../../settings/connections.ts';
import { readTable, type TableRead } from '../../sources/database/read.ts';
import type { SourceRows } from '../../workers/rows.ts';
import type { WriteContext } from '../context.ts';
import { advance, type Draft } from '../write/draft.ts';
import { Shipment } from '../write/shipment.ts';
import { localPart, stageWhole } from '../write/stage.ts';
import { stageUpserted } from '../write/upsert.ts';
import { type FreshRows, hintsFor, type ReadOrder } from './fresh.ts';

const RESPELLED = 'The table has lost rows, or spells a key differently, so all of it was read.';

type Following = NonNullable<TableRead['follows']>;

/** Reads a table: all of it, or the rows from its cursor on, which then update the earlier ones by key. */
export async function freshFromDatabase(
  context: WriteContext,
  connection: ConnectionSettings,
  order: ReadOrder,
  call: Call,
): Promise<FreshRows> {
  const { blank, earlier, startedAt } = order;
  const read = await readTable(context, connection, order.request, earlier?.cursor, call);
  const { follows } = read;
  const request = { ...order.request, table: read.table };
  const { types } = hintsFor(request);
  if (read.isPart && follows && earlier) {
    const updated = await update(context, { ...order, request }, earlier.draft, { ...read, follows }, call);
    const readAll = (): Promise<FreshRows> =>
      freshFromDatabase(context, connection, { ...order, earlier: undefined }, call);
    if (!updated) return readAll();
    // Only the source knows which texts are one key. Where it has respelled one, the old row is left over here.
    if (totalsOf(updated.draft.files).rowCount <= (read.wholeCount ?? Infinity)) return updated;
    const whole = await readAll();
    return { ...whole, warnings: [RESPELLED, ...whole.warnings] };
  }

  const staged = await stageWhole(context, blank, rowsOf(read.rows, { types }), undefined, call);
  const draft = await advance(blank, staged);
  const warnings = [...read.warnings, ...staged.warnings];
  if (!follows) return { request, draft, warnings };
  const table = await context.workers.localTable(draft, call);
  if (!follows.isPrimaryKey) await checkKey(context, table, follows.key, call);
  const blind = `A refresh reads the rows from the highest "${follows.cursor}" on. It misses deleted rows, and changes that keep or commit a lower value. force reads everything.`;
  return {
    request,
    draft,
    cursor: await cursorAfter(context, table, follows, { now: startedAt }, call),
    warnings: [...warnings, earlier?.cursor ? "The table's columns have changed, so all of it was read." : blind],
  };
}

/** Nothing where the new values need a column to be of another kind. */
async function update(
  context: WriteContext,
  { request, earlier, startedAt }: ReadOrder,
  base: Draft,
  { rows, leavers, follows }: TableRead & { follows: Following },
  call: Call,
): Promise<FreshRows | undefined> {
  const { workers } = context;
  const hints = { types: hintsFor(request).types, existing: withoutIds(base.columns) };
  const directory = await workers.stagingFolder(call);
  const { columns, files, warnings } = await workers.run('writeTable', { rows: rowsOf(rows, hints), directory }, call);
  if (kindsOf(columns) !== kindsOf(base.columns)) return undefined;

  const table = { columns, paths: files.map(({ path }) => path) };
  if (!follows.isPrimaryKey) await checkKey(context, table, follows.key, call);
  const staying =
    leavers && !leavers.isEmpty
      ? await withoutKeys(context, base, rowsOf(leavers, { ...hints, isOneOfMany: true }), call)
      : base;
  const upserted = rows.isEmpty
    ? undefined
    : await stageUpserted(context, staying, { kind: 'table', table }, follows.key, call);
  return {
    request,
    draft: upserted ? await advance(staying, upserted) : staying,
    cursor: await cursorAfter(context, table, follows, { now: startedAt, earlier: earlier?.cursor?.value }, call),
    key: follows.key,
    warnings,
  };
}

function rowsOf(spooled: SpooledRows, hints: ReadHints): SourceRows {
  return { kind: 'source', source: { format: 'spool', ...spooled }, hints };
}

/** A decimal may gain digits, as in any append. */
function kindsOf(columns: Column[]): string {
  return JSON.stringify(columns.map(({ name, type }) => [name, typeName(type).replace(/\(\d+,\d+\)/, '')]));
}

async function withoutKeys(context: WriteContext, draft: Draft, rows: SourceRows, call: Call): Promise<Draft> {
  const { store, workers } = context;
  const input = {
    rows,
    table: await localPart(context, draft, draft.files, call),
    directory: await workers.stagingFolder(call),
  };
  const shipment = new Shipment(store, draft.datasetId, call);
  const rewrites = shipment.addRewrites(await workers.run('deleteKeys', input, call), draft.files);
  return advance(draft, { shape: draft, files: { rewrites, added: [] }, warnings: [], storing: shipment.send() });
}

async function checkKey({ workers }: WriteContext, table: LocalTable, key: string[], call: Call): Promise<void> {
  await workers
    .run('checkKey', { table, key, directory: await workers.stagingFolder(call) }, call)
    .catch((error: unknown) => {
      if (!(error instanceof CisternError) || error.code !== 'bad_data') throw error;
      throw new CisternError(
        error.code,
        error.message,
        'Give a key whose columns are never null, and tell all rows apart.',
      );
    });
}

async function cursorAfter(
  { workers }: WriteContext,
  table: LocalTable,
  { cursor: column, columns }: Following,
  bounds: { now: number; earlier?: string | undefined },
  call: Call,
): Promise<FreshRows['cursor']> {
  const value = await workers.run('highestValue', { table, column, ...bounds }, call);
  return typeof value === 'string' ? { value, columns } : undefined;
}
