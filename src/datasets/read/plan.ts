import { type Binding, bindQuery, withQueryTimeout } from '../../catalog/bind.ts';
import type { Call } from '../../common/call.ts';
import type { Dialect } from '../../common/dialect.ts';
import { codeOf } from '../../common/errors.ts';
import { SqlTemplate } from '../../guard/parameters.ts';
import type { Column, ColumnType } from '../../schema/types.ts';
import type { ReadContext } from '../context.ts';

/** Whether a column without an alias is named after its expression, and so after any value that is written into that. */
const NAMES_BY_TEXT: Record<Dialect, boolean> = { duckdb: true, trino: false };

export interface QueryShape {
  /** Missing where they depend on the values of the parameters. */
  columns?: Column[];
  parameters: ColumnType[];
}

/** What a query takes and gives. It passes the guard, and is not run. */
export async function planQuery(
  context: ReadContext,
  { sql, ownSchema }: { sql: string; ownSchema: string },
  untimed: Call,
): Promise<QueryShape> {
  const { engine } = context;
  const [template, call] = [new SqlTemplate(sql), withQueryTimeout(context, untimed)];
  const bind = (types: (ColumnType | undefined)[]): Promise<Binding> =>
    bindQuery(context, engine, template.blank(types, engine.dialect), call, { ownSchema });
  const untyped = await bind([]);
  const types = template.guessTypes(untyped.query.tables.flatMap(({ table }): Column[] => table.columns));
  const { query } = types.length > 0 ? await bind(types) : untyped;
  const columns = await engine.columnsOf(query, [], call).catch((error: unknown) => {
    // A null fits fewer places than a value does. If the SQL is wrong, running it says so.
    if (types.length > 0 && codeOf(error) === 'sql_error') return undefined;
    throw error;
  });
  return { columns, parameters: types.map((type) => type ?? { kind: 'varchar' }) };
}

/** What the columns were called before the parameters had values, where those could change it. */
export async function preparedNames(
  context: ReadContext,
  query: { sql: string; ownSchema: string },
  call: Call,
): Promise<string[] | undefined> {
  if (!NAMES_BY_TEXT[context.engine.dialect]) return undefined;
  return (await planQuery(context, query, call)).columns?.map(({ name }) => name);
}
