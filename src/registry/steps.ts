import type { Dialect } from '../common/dialect.ts';
import type { ExactNumber } from '../common/json.ts';
import type { Parent } from './lineage.ts';
import { type Db, inBatches } from './tables.ts';
import type { Version, VersionKey } from './versions.ts';

/** The `last_version` of a step that the latest version has. */
const STILL_HELD = 2 ** 31 - 1;

/** A string is SQL. */
export type Expression = string | number | ExactNumber | boolean | null;

/** As the caller gave it. Its parts apply in this order. */
export interface Edit {
  delete_where?: string;
  set?: Record<string, Expression>;
  where?: string;
  expect_rows?: number;
  add_columns?: Record<string, Expression>;
  types?: Record<string, string>;
  options?: { date_order?: 'dmy' | 'mdy' | 'ymd'; decimal_separator?: '.' | ','; null_values?: string[] };
  rename_columns?: Record<string, string>;
  drop_columns?: string[];
  sort_by?: string[];
}

/** A query that reads the dataset which it writes to. */
export interface OwnQuery {
  sql: string;
  mode: 'replace' | 'append' | 'upsert';
  key?: string[];
  sort_by?: string[];
}

export type Deed = { edit: Edit } | { query: OwnQuery };

/** What was done to a derived dataset, and is done again after each run of its query. */
export interface Step {
  /** The version that first took it, by which callers name it. */
  version: number;
  deed: Deed;
  note?: string;
  /** What the dataset was called then. */
  name: string;
  dialect: Dialect;
  /** What the names in its SQL mean. Unless it is pinned, the dataset itself is as the steps before left it. */
  reads: Parent[];
}

/** In order. */
export async function readSteps(db: Db, { datasetId, version, stepCount }: Version): Promise<Step[]> {
  if (stepCount === 0) return [];
  const rows = await db
    .selectFrom('steps')
    .select('step')
    .where('dataset_id', '=', datasetId)
    .where('first_version', '<=', version)
    .where('last_version', '>=', version)
    .orderBy('version')
    .execute();
  return rows.map(({ step }) => JSON.parse(step));
}

/** Gives a new version its steps. Those that the version before had too keep their rows. */
export async function swapSteps(tx: Db, { datasetId, version }: VersionKey, steps: Step[]): Promise<void> {
  const held = { dataset_id: datasetId, last_version: STILL_HELD };
  const before = await tx
    .selectFrom('steps')
    .select(['version', 'step'])
    .where((eb) => eb.and(held))
    .execute();
  const after = steps.map((step) => ({ version: step.version, step: JSON.stringify(step) }));
  const except = (these: typeof after, others: typeof after): typeof after => {
    const texts = new Set(others.map(({ step }) => step));
    return these.filter(({ step }) => !texts.has(step));
  };
  for (const leaving of inBatches(except(before, after).map((row) => row.version))) {
    await tx
      .updateTable('steps')
      .set({ last_version: version - 1 })
      .where((eb) => eb.and(held))
      .where('version', 'in', leaving)
      .execute();
  }
  for (const arriving of inBatches(except(after, before), 50)) {
    await tx
      .insertInto('steps')
      .values(arriving.map((row) => ({ ...row, ...held, first_version: version })))
      .execute();
  }
}

export async function eraseSteps(tx: Db, datasetId: string): Promise<void> {
  await tx.deleteFrom('steps').where('dataset_id', '=', datasetId).execute();
  await tx.updateTable('versions').set({ step_count: 0 }).where('dataset_id', '=', datasetId).execute();
}
