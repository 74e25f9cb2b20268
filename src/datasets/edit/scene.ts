import { type Binding, bindQuery } from '../../catalog/bind.ts';
import { filesMeeting } from '../../catalog/prune.ts';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import type { Engine } from '../../engines/engine.ts';
import { mayShareValues } from '../../iceberg/prune.ts';
import type { Parent } from '../../registry/lineage.ts';
import type { Field } from '../../schema/fields.ts';
import { shapeOf } from '../../schema/shape.ts';
import { type DataFile, type LocalTable, totalsOf } from '../../schema/table.ts';
import type { WriteContext } from '../context.ts';
import type { Draft } from '../write/draft.ts';
import { columnsSeen, editQuery, type RowSearch } from './sql.ts';

/** Where a step is taken, for the first time or again. */
export interface Scene {
  context: WriteContext;
  call: Call;
  /** Asked for only if the step has SQL. */
  engine(): Engine;
  /** What the dataset is called in that SQL. */
  name: string;
  /** What its names meant when it last ran. */
  recorded?: Parent[];
  /** Gathers what it reads, by the name that it uses. */
  reads: Map<string, Parent>;
}

/** Binds a step's SQL, in which the dataset's name means the draft. */
export async function bindOn(scene: Scene, draft: Draft, sql: string): Promise<Binding> {
  const { context, call, recorded, reads } = scene;
  const engine = scene.engine();
  const binding = await bindQuery(context, engine, sql, call, {
    recorded,
    standIn: {
      id: draft.datasetId,
      open: (conditions) => engine.openFiles(draft, filesMeeting(conditions, draft.columns, draft.files), call),
    },
  });
  for (const parent of binding.parents) if (!reads.has(parent.writtenName)) reads.set(parent.writtenName, parent);
  return binding;
}

export interface Found {
  /** The columns by whose values the stored rows can be found. */
  keys: Field[];
  /** A row for each that matches: its values in `keys`, and then the values that were asked for. */
  table: LocalTable;
  rowCount: number;
  /** The files of the draft that may hold those rows. */
  candidates: DataFile[];
  directory: string;
  warnings: string[];
}

/**
 * Only the engine understands the expressions, and it cannot say where a row lies. So it gives the matching rows' values in
 * the columns that the expressions see, and a worker finds the rows by those.
 */
export async function findRows(scene: Scene, draft: Draft, given: Omit<RowSearch, 'name'>): Promise<Found> {
  const { context, call, name } = scene;
  const search = { ...given, name };
  let keys = columnsSeen(search, draft.columns);
  let { sql, explain } = editQuery(search, keys);
  try {
    let { query } = await bindOn(scene, draft, sql);
    // Chance picks rows whatever they hold, so only all their values tell which it picked.
    if (query.facts.volatile && search.where && keys.length < draft.columns.length) {
      keys = draft.columns;
      ({ sql, explain } = editQuery(search, keys));
      ({ query } = await bindOn(scene, draft, sql));
    }
    const [rows, directory] = [await scene.engine().rows(query, call), await context.workers.stagingFolder(call)];
    const input = { rows, directory, previous: shapeOf(draft), sortBy: [] };
    const { columns, files, warnings } = await context.workers.run('writeTable', input, call);
    return {
      keys,
      table: { columns, paths: files.map(({ path }) => path) },
      rowCount: totalsOf(files).rowCount,
      candidates: draft.files.filter((file) => files.some((other) => mayShareValues(keys, file, other))),
      directory,
      warnings,
    };
  } catch (error) {
    throw explain(error);
  }
}

export function checkExpected(matched: number, expected: number | undefined): void {
  if (expected === undefined || matched === expected) return;
  const message = `The condition matches ${matched} row(s), not the ${expected} expected. Nothing was changed.`;
  throw new CisternError(
    'conflict',
    message,
    'Look at those rows with query_memory, and correct the condition or the count.',
  );
}

export function noMatch(argument: string, condition: string, verb: string): string {
  const hint = /(=|<>)\s*null\b/i.test(condition) ? ' A comparison with NULL is never true: write IS NULL.' : '';
  return `No row matches ${argument}, so none was ${verb}.${hint}`;
}
