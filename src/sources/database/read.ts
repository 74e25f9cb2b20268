import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { sha256 } from '../../common/ids.ts';
import { listNames } from '../../common/text.ts';
import { atLeastSql, type ConditionColumn, conditionSql, readsClock } from '../../guard/filter/condition.ts';
import { parseFilter } from '../../guard/filter/parse.ts';
import type { Feed, FeedRequest } from '../../registry/feeds.ts';
import { checkColumnCount } from '../../relations/limits.ts';
import { findColumn, nameKey } from '../../schema/names.ts';
import type { SpooledRows } from '../../schema/spool.ts';
import type { ConnectionSettings } from '../../settings/connections.ts';
import { explainFullDisk } from '../../store/full-disk.ts';
import type { SourceContext } from '../context.ts';
import { checkReadSize, withReadTimeout } from '../limits.ts';
import type { SourceColumn } from './database.ts';
import { withDatabase } from './session.ts';
import { findTable, listedTables } from './tables.ts';

const CURSOR_KINDS = ['integer', 'bigint', 'decimal', 'date', 'timestamp', 'timestamptz'];

export interface TableRead {
  /** The table's full name. */
  table: string;
  rows: SpooledRows & { isEmpty: boolean };
  /** Set where the next read can start at a cursor. `columns` is a hash of the table's. */
  follows?: { cursor: string; key: string[]; isPrimaryKey: boolean; columns: string };
  /** Only the rows at or past the cursor were read. */
  isPart: boolean;
  /** The keys of such rows that `where` does not keep. */
  leavers?: SpooledRows & { isEmpty: boolean };
  /** With a part whose key may be spelled anew and still be the same: how many rows `where` keeps in all. */
  wholeCount?: number;
  warnings: string[];
}

/** Spools a table from one snapshot: all of it, or the rows from `past` on, if it still has the same columns. */
export async function readTable(
  { settings, workers }: SourceContext,
  connection: ConnectionSettings,
  request: FeedRequest,
  past: Feed['cursor'],
  untimed: Call,
): Promise<TableRead> {
  if (request.file_column) throw new CisternError('invalid_argument', 'file_column is for files.', 'Leave it out.');
  const filter = await parseFilter(request.where);
  const [call, folder] = [withReadTimeout(settings, untimed), await workers.stagingFolder(untimed)];
  return withDatabase(connection, call, async (database) => {
    const table = findTable(await listedTables(database, connection), request.table, database);
    await database.hold(table, settings.queryTimeoutSeconds);
    const [all = []] = await database.columnsOf([table]);
    const columns = choose(all, request.columns);
    const where = filter ? conditionSql(filter, all.flatMap(comparable), database.spelling) : 'true';
    const warnings = request.options ? ['options are for files, and were not used.'] : [];
    const found = request.cursor_column === undefined ? undefined : cursorOf(columns, all, request);
    const obstacle = !found?.key.length
      ? 'there is no key'
      : filter && readsClock(filter) && 'where depends on the time';
    if (found && obstacle)
      warnings.push(`Each refresh reads the whole table in spite of cursor_column, since ${obstacle}.`);
    const following = obstacle ? undefined : found;

    const spool = async (name: string, some: SourceColumn[], condition: string): Promise<TableRead['rows']> => {
      const spooled = {
        path: join(folder, name),
        columns: some.map(({ name, reading }) => ({ ...(reading as NonNullable<typeof reading>), name })),
        mayHoldNan: false,
        isEmpty: true,
      };
      let [sizeBytes, tail] = [0, ''];
      async function* watched(): AsyncIterable<Buffer> {
        for await (const chunk of database.read(table, some, condition)) {
          sizeBytes += chunk.length;
          checkReadSize(settings, sizeBytes);
          spooled.mayHoldNan ||= chunk.includes('NaN') || (tail + chunk.toString('latin1', 0, 2)).includes('NaN');
          tail = (tail + chunk.subarray(-2).toString('latin1')).slice(-2);
          yield chunk;
        }
      }
      call.report({ stage: `Reading ${table.shown}` });
      await pipeline(watched, createWriteStream(spooled.path, { highWaterMark: 2 ** 20 })).catch(explainFullDisk);
      return { ...spooled, isEmpty: sizeBytes === 0 };
    };
    const follows = following && {
      cursor: following.cursor.name,
      key: following.key.map(({ name }) => name),
      isPrimaryKey: all.every((column) => column.inPrimaryKey === following.key.includes(column)),
      columns: sha256(JSON.stringify([table.shown, columns.map(({ name, sourceType }) => [name, sourceType])])),
    };
    const read = { table: table.shown, follows, warnings };
    if (!following || !past || past.columns !== follows?.columns)
      return { ...read, isPart: false, rows: await spool('rows', columns, where) };

    const [cursor] = comparable(following.cursor) as [ConditionColumn];
    // A row may come later at the very same value, and one without a value could have changed at any time.
    const unset = following.cursor.isNullable ? ` OR ${cursor.sql} IS NULL` : '';
    const isNew = `(${atLeastSql(cursor, past.value, database.spelling)}${unset})`;
    return {
      ...read,
      isPart: true,
      rows: await spool('rows', columns, `${isNew} AND ${where}`),
      leavers: filter && (await spool('leavers', following.key, `${isNew} AND ${where} IS NOT TRUE`)),
      wholeCount: following.key.some((part) => part.comparesLoosely) ? await database.count(table, where) : undefined,
    };
  });
}

function exactlyOrAlike(columns: SourceColumn[], name: string, argument: string): SourceColumn {
  return columns.find((column) => column.name === name) ?? findColumn(columns, name, argument);
}

function choose(all: SourceColumn[], names: string[] | undefined): SourceColumn[] {
  const columns = names ? [...new Set(names.map((name) => exactlyOrAlike(all, name, 'columns')))] : all;
  checkColumnCount(columns.length);
  if (columns.length === 0) throw new CisternError('bad_data', 'The table has no columns.', 'Name another.');
  const unsupported = columns.filter(({ reading }) => !reading);
  if (unsupported.length === 0) return columns;
  const named = unsupported.map(({ name, sourceType }) => `"${name}" (${sourceType})`).join(', ');
  const hint = `List the others in source.columns: ${listNames(
    columns.flatMap(({ name, reading }) => (reading ? name : [])),
    30,
  )}.`;
  throw new CisternError('bad_data', `The type of ${named} is not supported.`, hint);
}

function comparable({ name, reading }: SourceColumn): ConditionColumn[] {
  if (!reading) return [];
  const { type, isArray, compared: sql } = reading;
  return [{ name, sql, type: isArray ? { kind: 'array', element: type } : type }];
}

/** Without a `key`, the table's primary key serves. */
function cursorOf(
  columns: SourceColumn[],
  all: SourceColumn[],
  { cursor_column: name = '', key, types = {} }: FeedRequest,
): { cursor: SourceColumn; key: SourceColumn[] } {
  const cursor = exactlyOrAlike(all, name, 'cursor_column');
  const keys = key?.map((part) => exactlyOrAlike(all, part, 'key')) ?? all.filter(({ inPrimaryKey }) => inPrimaryKey);
  const missing = [cursor, ...keys].filter((column) => !columns.includes(column)).map((column) => column.name);
  if (missing.length > 0) {
    const message = `A refresh needs the cursor and the key, but columns leaves out ${listNames(missing)}.`;
    throw new CisternError('invalid_argument', message, 'Add them to source.columns.');
  }
  const isRetyped = Object.keys(types).some((retyped) => nameKey(retyped) === nameKey(cursor.name));
  if (isRetyped || !CURSOR_KINDS.includes(comparable(cursor)[0]?.type.kind ?? '')) {
    const message = `The cursor "${cursor.name}" must be a whole number, a decimal, a date or a timestamp, and keep its type.`;
    throw new CisternError(
      'invalid_argument',
      message,
      'Name a column that rises with each change, such as updated_at.',
    );
  }
  return { cursor, key: keys };
}
