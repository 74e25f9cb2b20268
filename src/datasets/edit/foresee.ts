import type { Edit } from '../../registry/steps.ts';
import { evolve } from '../../schema/evolve.ts';
import { reshape, type Shape } from '../../schema/shape.ts';
import type { Column } from '../../schema/types.ts';
import { additions, renamedAndDropped, retypings, settings, withTypes } from './parts.ts';
import { conditionIn, type RowSearch } from './sql.ts';

/** Gives the types of a search's values, were the dataset to have `columns`. */
export type Planner = (search: Omit<RowSearch, 'name'>, columns: Column[]) => Promise<Column[]>;

/** What an edit would make of a table's columns. No row is read. Without `plan`, its SQL is not looked at either. */
export async function shapeAfter(edit: Edit, start: Shape, plan: Planner = async () => []): Promise<Shape> {
  let shape = start;
  if (edit.delete_where !== undefined) {
    await plan({ where: conditionIn('delete_where', edit.delete_where), values: [] }, shape.columns);
  }
  for (const part of settings(edit, shape.columns)) await plan(part, shape.columns);
  for (const part of additions(edit, shape.columns)) {
    const planned = await plan(part, shape.columns);
    const columns = part.targets.map((name, at): Column => ({ name, type: planned[at]?.type ?? { kind: 'unknown' } }));
    shape = reshape(
      shape,
      evolve(
        shape,
        columns.map((column) => ({ kind: 'add', column })),
      ),
    );
  }
  shape = renamedAndDropped(edit, withTypes(shape, retypings(edit, shape.columns)));
  return reshape(shape, shape, edit.sort_by);
}
