import { quoteName } from '../../common/sql.ts';
import { shorten } from '../../common/text.ts';
import { applyTypes } from '../../relations/conform.ts';
import { isNumber } from '../../relations/exact-cast.ts';
import type { Relation, RelationColumn, Workspace } from '../../relations/relation.ts';
import { tableRelation } from '../../relations/scan.ts';
import { misfitError as misfitValue, Prober } from '../../relations/values.ts';
import type { LocalTable } from '../../schema/table.ts';
import { type Column, typeName } from '../../schema/types.ts';
import type { ImportOptions } from '../options.ts';
import { withoutNullValues } from './reading.ts';
import { type MisfitReport, surveyColumns } from './survey.ts';
import { misfitError, type WantedType } from './target.ts';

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
  await refuseLeadingZeros(
    workspace,
    stored,
    texts.filter(({ target }) => isNumber(target.type)),
  );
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

/** An import keeps 00501 as text, since it is a code, and 501 is another. */
async function refuseLeadingZeros(
  workspace: Workspace,
  { from }: Relation,
  numbers: { name: string; sql: string; target: WantedType }[],
): Promise<void> {
  const columns = numbers.map(
    ({ name, sql }): RelationColumn => ({ name, type: { kind: 'varchar' }, sql: `trim(${sql})` }),
  );
  const texts = new Prober(workspace, { from, columns, warnings: [] }, { repeatable: true }).columns();
  for (const [index, { name, target }] of numbers.entries()) {
    const padded = await texts[index]?.findLeadingZero();
    const set = JSON.stringify({ [name]: `CAST(${quoteName(name)} AS ${typeName(target.type)})` });
    if (padded)
      throw misfitValue(
        padded,
        target.type,
        `A number has no leading zeros. To drop them, add "set": ${set}, "where": "true".`,
      );
  }
}
