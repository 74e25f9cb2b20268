import { bindQuery } from '../../catalog/bind.ts';
import { type Call, withDeadline } from '../../common/call.ts';
import type { Dialect } from '../../common/dialect.ts';
import { CisternError } from '../../common/errors.ts';
import type { Parent } from '../../registry/lineage.ts';
import type { Step } from '../../registry/steps.ts';
import { evolveTo } from '../../schema/evolve.ts';
import { withoutIds } from '../../schema/fields.ts';
import { findColumn, nameKey } from '../../schema/names.ts';
import { NO_SHAPE, presentNames, reshape, type Shape } from '../../schema/shape.ts';
import type { Column } from '../../schema/types.ts';
import type { ReadContext } from '../context.ts';
import { shapeAfter } from '../edit/foresee.ts';
import { editQuery } from '../edit/sql.ts';
import { engineFor, inStep, namesOfQuery, type Rebuild } from './plan.ts';

/** Advice is not worth a longer wait. */
const PLANNING_SECONDS = 10;

/** By id, the columns that datasets will have, where they may change. */
export type Foreseen = Map<string, Column[]>;

/** A step that would no longer fit. */
export class StepMisfit extends CisternError {}

export function withPlanningTimeout(call: Call): Call {
  return withDeadline(
    call,
    PLANNING_SECONDS,
    () => new CisternError('timeout', 'Planning took too long.', 'Try again.'),
  );
}

/** The columns that a rebuild would give. Nothing is run. It fails as the rebuild would where SQL or a step no longer fits. */
export async function plannedColumns(
  context: ReadContext,
  rebuild: Rebuild,
  foreseen: Foreseen,
  call: Call,
): Promise<Column[]> {
  const { dataset, parents, steps } = rebuild;
  const plan = async (
    sql: string,
    dialect: Dialect | undefined,
    recorded: Parent[],
    own?: Column[],
  ): Promise<Column[]> => {
    const engine = engineFor(context, dataset.name, dialect);
    const bound = await bindQuery(context, engine, sql, call, { recorded });
    const others = bound.parents.map(({ id, pinned }) =>
      pinned ? undefined : id === dataset.id ? own : foreseen.get(id ?? ''),
    );
    return engine.columnsOf(bound.query, others, call);
  };
  const { sql = '', dialect } = dataset.head.query ?? {};
  let shape = withColumns(NO_SHAPE, await plan(sql, dialect, namesOfQuery(parents)));
  for (const step of steps) {
    try {
      shape = await afterStep(shape, step, (text, own) => plan(text, step.dialect, step.reads, own));
    } catch (error) {
      if (!(error instanceof CisternError) || !['sql_error', 'invalid_argument'].includes(error.code)) throw error;
      const { code, message, hint } = inStep(dataset, step, error, call);
      throw new StepMisfit(code, message, hint);
    }
  }
  return withoutIds(shape.columns);
}

async function afterStep(
  shape: Shape,
  { deed, name }: Step,
  plan: (sql: string, own: Column[]) => Promise<Column[]>,
): Promise<Shape> {
  if ('edit' in deed) {
    return shapeAfter(deed.edit, shape, async (search, columns) => {
      const { sql, explain } = editQuery({ ...search, name }, columns.slice(0, 1));
      return (await plan(sql, columns).catch((error: unknown) => Promise.reject(explain(error)))).slice(1);
    });
  }
  const { sql, mode, key = [], sort_by: sortBy } = deed.query;
  const result = await plan(sql, shape.columns);
  if (mode === 'replace') return withColumns(shape, result, sortBy);
  for (const column of presentNames(shape.traits, key)) findColumn(shape.columns, column, 'key');
  const held = new Set(shape.columns.map((column) => nameKey(column.name)));
  const names = presentNames(
    shape.traits,
    result.map((column) => column.name),
  );
  return withColumns(
    shape,
    [...shape.columns, ...result.filter((_, at) => !held.has(nameKey(names[at] ?? '')))],
    sortBy,
  );
}

function withColumns(shape: Shape, columns: Column[], sortBy?: string[]): Shape {
  return reshape(shape, evolveTo(shape, columns), sortBy);
}
