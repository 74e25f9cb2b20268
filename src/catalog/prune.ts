/** Leaves out the files in which no row can meet a query's conditions. DuckDB would open each one to find that out. */
import type { Condition } from '../guard/facts.ts';
import { foldName } from '../guard/names.ts';
import { encodeBound, isBelow } from '../iceberg/bounds.ts';
import type { Field } from '../schema/fields.ts';
import type { FileFacts } from '../schema/table.ts';
import type { ColumnType } from '../schema/types.ts';

const PLAIN_NUMBER = /^(-?\d{1,18})(?:\.(\d{1,18}))?$/;
const INSTANT = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d:\d\d(?:\.\d{1,6})?)(?:Z|\+00(?::00)?)?)?$/;

/** Bounds that a constant lies within. */
type Range = { lower?: string; upper?: string };

export function filesMeeting<File extends FileFacts>(conditions: Condition[], columns: Field[], files: File[]): File[] {
  return conditions.reduce((left, { column: name, operator, values }) => {
    const column = columns.find((field) => foldName(field.name) === name);
    const ranges = column ? values.flatMap((value) => rangeOf(column.type, value) ?? []) : [];
    if (!column || ranges.length < values.length) return left;
    return left.filter((file) => ranges.some((range) => mayMeet(file, column, operator, range)));
  }, files);
}

function mayMeet(file: FileFacts, { id, type }: Field, operator: Condition['operator'], constant: Range): boolean {
  const stats = file.stats[id];
  if (!stats) return true;
  if (stats.nulls === file.rowCount) return false;
  // NaN is the greatest number to DuckDB, and Trino leaves it out of its bounds.
  if (type.kind === 'double' && stats.nans !== 0) return true;
  const below = (first?: string, second?: string): boolean | undefined =>
    first === undefined || second === undefined ? undefined : isBelow(type, first, second);
  if (operator === '<') return below(stats.lower, constant.upper) ?? true;
  if (operator === '>') return below(constant.lower, stats.upper) ?? true;
  const isAllBelow = operator !== '<=' && below(stats.upper, constant.lower);
  const isAllAbove = operator !== '>=' && below(constant.upper, stats.lower);
  return !isAllBelow && !isAllAbove;
}

function rangeOf(type: ColumnType, value: Condition['values'][number]): Range | undefined {
  const text = asValueOf(type, value);
  if (text === undefined) return undefined;
  const [lower, upper] = (['lower', 'upper'] as const).map((side) => encodeBound(type, text, side)?.toString('base64'));
  return { lower, upper };
}

/** A constant as DuckDB spells a value of the type, where it is sure to compare as just that value. */
function asValueOf(type: ColumnType, { kind, text }: Condition['values'][number]): string | undefined {
  const [, whole, fraction = ''] = ((kind === 'integer' || kind === 'number') && PLAIN_NUMBER.exec(text)) || [];
  const [, day = '', clock] = ((kind === 'text' || kind === 'time') && INSTANT.exec(text)) || [];
  const isInstant = day !== '' && new Date(`${day}T${clock ?? '00:00:00'}Z`).toJSON()?.startsWith(day);
  switch (type.kind) {
    case 'varchar':
      return kind === 'text' ? text : undefined;
    case 'integer':
      return fraction === '' && Math.abs(Number(whole)) < 2 ** 31 ? whole : undefined;
    case 'bigint':
      return fraction === '' ? whole : undefined;
    case 'decimal':
      return whole && fraction.length <= type.scale ? `${whole}.${fraction.padEnd(type.scale, '0')}` : undefined;
    case 'double':
      return whole && text.length <= 15 ? text : undefined;
    case 'date':
      return isInstant && !clock ? day : undefined;
    case 'timestamp':
    case 'timestamptz':
      return isInstant ? `${day} ${clock ?? '00:00:00'}` : undefined;
    default:
      return undefined;
  }
}
