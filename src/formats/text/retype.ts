import { quoteName } from '../../common/sql.ts';
import { conformTo } from '../../relations/conform.ts';
import { isNumber } from '../../relations/exact-cast.ts';
import type { Relation, Workspace } from '../../relations/relation.ts';
import { tableRelation } from '../../relations/scan.ts';
import { misfitError, Prober, type Values } from '../../relations/values.ts';
import { NOT_IN_A_NUMBER } from '../../schema/codes.ts';
import type { LocalTable } from '../../schema/table.ts';
import { type Column, typeName } from '../../schema/types.ts';
import type { ImportOptions } from '../options.ts';
import { cellsInPlace } from './cells.ts';
import { withoutNullValues } from './reading.ts';
import { type MisfitReport, surveyColumns } from './survey.ts';

export type TextOptions = Pick<ImportOptions, 'date_order' | 'first_year' | 'decimal_separator' | 'null_values'>;

const CORRECT_IT = 'Correct the value, or name a type that holds it. Values are never rounded to fit.';

/** A table's rows with other types for some columns. Text is read as an import reads it, and nothing is rounded. */
export async function retype(
  workspace: Workspace,
  table: LocalTable,
  wanted: Column[],
  options: TextOptions,
): Promise<Relation> {
  const textOf = (name: string): string => withoutNullValues(quoteName(name), options.null_values);
  const valuesOf = (name: string): Values => {
    const alone = tableRelation({ ...table, columns: table.columns.filter((column) => column.name === name) });
    const columns = alone.columns.map((column) =>
      column.type.kind === 'varchar' ? { ...column, sql: textOf(name) } : column,
    );
    return new Prober(workspace, { ...alone, columns }, { repeatable: true }).columns()[0] as Values;
  };
  const texts: Column[] = [];
  for (const column of wanted) {
    const values = valuesOf(column.name);
    if (values.type.kind === 'varchar') texts.push(column);
    await checkFit(values, column);
  }

  const stored = tableRelation(table);
  const report: MisfitReport = async (index, text, { type }) => {
    const { name: column } = texts[index] as Column;
    const misfit = await valuesOf(column).findText(text);
    return misfitError({ row: misfit?.row ?? 1, column, text }, type, CORRECT_IT);
  };
  const surveyed = texts.map(({ name, type }) => ({
    ...options,
    name,
    target: { type, forced: true },
    delimiter: ',',
  }));
  const { readings } =
    texts.length > 0
      ? await surveyColumns(
          cellsInPlace(
            workspace.session,
            stored.from,
            texts.map(({ name }) => textOf(name)),
            'false',
          ),
          surveyed,
          report,
        )
      : { readings: [] };
  const read = new Map(texts.map(({ name }, index) => [name, readings[index]]));
  const columns = stored.columns.map((column) => {
    const reading = read.get(column.name);
    return reading ? { ...column, type: reading.type, sql: reading.cast(textOf(column.name)) } : column;
  });
  const types = new Map(wanted.map(({ name, type }) => [name, type]));
  return conformTo(
    { ...stored, columns, warnings: readings.flatMap(({ warnings }) => warnings) },
    columns.map(({ name, type }) => ({ name, type: types.get(name) ?? type })),
  );
}

/** Text is left to the survey, but for a code such as 00501, which an import would keep as text. */
async function checkFit(values: Values, { name, type }: Column): Promise<void> {
  const isText = values.type.kind === 'varchar';
  const misfit = await (isText ? isNumber(type) && values.findCode() : values.findMisfit(type));
  if (!misfit) return;
  const set = JSON.stringify({ [name]: `CAST(${quoteName(name)} AS ${typeName(type)})` });
  const castIt = `${NOT_IN_A_NUMBER} To drop them, add "set": ${set}, "where": "true".`;
  throw misfitError(misfit, type, isText ? castIt : CORRECT_IT);
}
