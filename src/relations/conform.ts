import { CisternError } from '../common/errors.ts';
import { didYouMean, listNames } from '../common/text.ts';
import { nameKey } from '../schema/names.ts';
import { type Column, type ColumnType, duckdbType } from '../schema/types.ts';
import { exactCast } from './exact-cast.ts';
import type { Relation, Workspace } from './relation.ts';
import { misfitError, Prober } from './values.ts';

/** Gives columns the types that the caller asks for. It never rounds: a value that would change is an error. */
export async function applyTypes(
  workspace: Workspace,
  relation: Relation,
  types: Record<string, ColumnType>,
): Promise<Relation> {
  const names = relation.columns.map(({ name }) => name);
  const known = new Set(names.map(nameKey));
  const unknown = Object.keys(types).find((name) => !known.has(nameKey(name)));
  if (unknown !== undefined) {
    throw new CisternError(
      'invalid_argument',
      `\`types\` names a column "${unknown}" that the data does not have.`,
      `${didYouMean(unknown, names)}The columns are ${listNames(names)}.`,
    );
  }

  const forced = new Map(Object.entries(types).map(([name, type]) => [nameKey(name), type]));
  const rows = new Prober(workspace, relation, { repeatable: false });
  const columns: Column[] = [];
  for (const values of rows.columns()) {
    const type = forced.get(nameKey(values.name)) ?? values.type;
    const misfit = await values.findMisfit(type);
    if (misfit) throw misfitError(misfit, type, 'Correct the value, or ask in `types` for a type that holds it.');
    columns.push({ name: values.name, type });
  }
  return conformTo(rows.relation, columns);
}

/** The relation's rows as `columns`, matched by name, with nulls for those it lacks. Its values are known to fit. */
export function conformTo(relation: Relation, columns: Column[]): Relation {
  const sources = new Map(relation.columns.map((column) => [nameKey(column.name), column]));
  return {
    ...relation,
    columns: columns.map(({ name, type }) => {
      const source = sources.get(nameKey(name));
      const sql = source ? exactCast(`(${source.sql})`, source.type, type) : `CAST(NULL AS ${duckdbType(type)})`;
      return { name, type, sql };
    }),
  };
}
