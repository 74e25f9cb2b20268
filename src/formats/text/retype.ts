import { quoteName } from '../../common/sql.ts';
import { shorten } from '../../common/text.ts';
import { applyTypes } from '../../relations/conform.ts';
import type { Relation, Workspace } from '../../relations/relation.ts';
import { tableRelation } from '../../relations/scan.ts';
import type { LocalTable } from '../../schema/table.ts';
import type { Column } from '../../schema/types.ts';
import type { ImportOptions } from '../options.ts';
import { withoutNullValues } from './reading.ts';
import { type MisfitReport, surveyColumns } from './survey.ts';
import { misfitError } from './target.ts';

export type TextOptions = Pick<ImportOptions, 'date_order' | 'decimal_separator' | 'null_values'>;

/** A table's rows with other types for some columns. Text is read as an import reads it, and nothing is rounded. */
export async function retype(
  workspace: Workspace,
  table: LocalTable,
  wanted: Column[],
  options: TextOptions,
): Promise<Relation> {
  const { session } = workspace;
  const isText = ({ name }: Column): boolean =>
    table.columns.some((column) => column.name === name && column.type.kind === 'varchar');
  const stored = tableRelation(table);
  const texts = wanted.filter(isText).map(({ name, type }) => ({
    ...options,
    name,
    target: { type, forced: true },
    sql: withoutNullValues(quoteName(name), options.null_values),
    delimiter: ',',
  }));
  const report: MisfitReport = async (index, value, target) => {
    const name = texts[index]?.name ?? '';
    const numbered = `SELECT row_number() OVER () AS position, ${quoteName(name)} AS value FROM ${stored.from}`;
    const [[row] = []] = await session.rows(`SELECT min(position) FROM (${numbered}) WHERE value = $1`, [value]);
    return misfitError(`Row ${row}`, name, JSON.stringify(shorten(value, 90)), target);
  };
  const { readings } =
    texts.length > 0 ? await surveyColumns(session, stored.from, texts, 'false', report) : { readings: [] };
  const columns = stored.columns.map((column) => {
    const index = texts.findIndex(({ name }) => name === column.name);
    const reading = readings[index];
    return reading ? { ...column, type: reading.type, sql: reading.cast(texts[index]?.sql ?? '') } : column;
  });
  const read = { ...stored, columns, warnings: readings.flatMap(({ warnings }) => warnings) };
  const types = Object.fromEntries(wanted.map(({ name, type }) => [name, type]));
  return applyTypes(workspace, read, types, { repeatable: true });
}
