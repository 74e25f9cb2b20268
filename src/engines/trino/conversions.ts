/** Trino expressions that turn a result into what Iceberg can hold, or into what the protocol sends exactly. */
import { checkColumnCount, checkNestingDepth } from '../../relations/limits.ts';
import { CONVERSION_NOTES, type Note, toWarnings } from '../../relations/notes.ts';
import { uniqueNames } from '../../schema/names.ts';
import { type Column, type ColumnType, PRIMITIVES, type PrimitiveKind } from '../../schema/types.ts';
import type { TrinoColumn, TrinoType } from './wire.ts';

const KINDS: Record<string, PrimitiveKind> = {
  ...Object.fromEntries(Object.keys(PRIMITIVES).map((kind) => [kind, kind])),
  tinyint: 'integer',
  smallint: 'integer',
  char: 'varchar',
  'time with time zone': 'time',
  'timestamp with time zone': 'timestamptz',
};

const MICROSECOND_DIGITS = 6;

export interface StorableResult {
  columns: Column[];
  /** One for each column, over `c0`, `c1` and so on. The fields of rows are named `f0`, `f1` and so on. */
  expressions: string[];
  warnings: string[];
}

export function storableResult(result: TrinoColumn[]): StorableResult {
  checkColumnCount(result.length);
  const { names, warnings } = uniqueNames(result.map(({ name }) => name));
  const notes: Note[] = [];
  const converted = result.map(({ type: from }, index) => {
    const name = names[index] ?? '';
    const type = storableType(from, name, (text) => notes.push({ column: name, text }));
    return { name, type, sql: `CAST(${mapLeaves(`c${index}`, from, storableLeaf)} AS ${trinoType(type)})` };
  });
  return {
    columns: converted.map(({ name, type }) => ({ name, type })),
    expressions: converted.map(({ sql }) => sql),
    warnings: [...warnings, ...toWarnings(notes)],
  };
}

/** The type that `expressions` give: the same, but for the names of the fields of rows. */
export function withMadeUpNames(type: ColumnType): ColumnType {
  switch (type.kind) {
    case 'array':
      return { ...type, element: withMadeUpNames(type.element) };
    case 'map':
      return { ...type, key: withMadeUpNames(type.key), value: withMadeUpNames(type.value) };
    case 'row':
      return {
        ...type,
        fields: type.fields.map((field, at) => ({ name: `f${at}`, type: withMadeUpNames(field.type) })),
      };
    default:
      return type;
  }
}

export function inUtc(sql: string, type: TrinoType): string {
  return mapLeaves(sql, type, leafInUtc);
}

function storableType(
  { base, sizes, parts }: TrinoType,
  column: string,
  note: (text: string) => void,
  depth = 0,
): ColumnType {
  checkNestingDepth(column, depth);
  const inner = parts.map(({ type }) => storableType(type, column, note, depth + 1));
  const [first, second] = inner as [ColumnType, ColumnType];
  if (base === 'array') return { kind: 'array', element: first };
  if (base === 'map') return { kind: 'map', key: first, value: second };
  if (base === 'row') {
    const { names, warnings } = uniqueNames(parts.map(({ name }, index) => name ?? `field_${index + 1}`));
    if (warnings.length > 0) note(CONVERSION_NOTES.fieldsRenamed);
    return { kind: 'row', fields: inner.map((type, index) => ({ name: names[index] ?? '', type })) };
  }
  const [precision = 0, scale = 0] = sizes;
  if (base === 'decimal') return { kind: 'decimal', precision, scale };
  if (base.startsWith('time') && precision > MICROSECOND_DIGITS) note(CONVERSION_NOTES.nanoseconds);
  if (base === 'time with time zone') note(CONVERSION_NOTES.timeWithOffset);
  const kind = KINDS[base];
  if (kind) return { kind };
  if (base === 'json') note(CONVERSION_NOTES.json);
  else note(base.startsWith('interval') ? CONVERSION_NOTES.intervals : `${base} values are stored as text`);
  return { kind: 'varchar' };
}

function storableLeaf(sql: string, type: TrinoType): string {
  const { base, sizes } = type;
  if (base === 'json') return `json_format(${sql})`;
  if (base.startsWith('interval')) return durationSql(sql, base);
  const utc = leafInUtc(sql, type);
  if (!base.startsWith('time') || (sizes[0] ?? 0) <= MICROSECOND_DIGITS) return utc;
  // A cast would round, which can move a value into the next day.
  const cut = `regexp_replace(CAST(${utc} AS varchar), '(\\.\\d{6})\\d+', '$1')`;
  return `CAST(${cut} AS ${base.replace(/^\w+/, '$&(6)')})`;
}

function leafInUtc(sql: string, { base }: TrinoType): string {
  return base.endsWith('with time zone') ? `(${sql} AT TIME ZONE INTERVAL '0' HOUR)` : sql;
}

function durationSql(sql: string, base: string): string {
  const part = (count: string, unit: string): string =>
    `coalesce(CAST(nullif(${count}, 0) AS varchar) || '${unit}', '')`;
  const seconds = `CAST(second(${sql}) * 1000 + millisecond(${sql}) AS decimal(5,0)) * 0.001`;
  const secondsText = `regexp_replace(CAST(nullif(${seconds}, 0) AS varchar), '\\.?0*$')`;
  const clock = `${part(`hour(${sql})`, 'H')} || ${part(`minute(${sql})`, 'M')} || coalesce(${secondsText} || 'S', '')`;
  const parts =
    base === 'interval year to month'
      ? `${part(`year(${sql})`, 'Y')} || ${part(`month(${sql})`, 'M')}`
      : `${part(`day(${sql})`, 'D')} || rtrim('T' || ${clock}, 'T')`;
  return `IF(${sql} IS NOT NULL, coalesce('P' || nullif(${parts}, ''), 'PT0S'))`;
}

/** Applies `convert` to each flat value within one of any type. Rows that change lose their fields' names. */
function mapLeaves(sql: string, type: TrinoType, convert: (sql: string, type: TrinoType) => string, depth = 0): string {
  if (!['array', 'map', 'row'].includes(type.base)) return convert(sql, type);
  const [key, value] = [`k${depth}`, `v${depth}`];
  const inputs = type.parts.map((_, index) => (type.base === 'row' ? `${sql}[${index + 1}]` : index ? value : key));
  const outputs = type.parts.map((part, index) => mapLeaves(inputs[index] ?? '', part.type, convert, depth + 1));
  if (outputs.every((output, index) => output === inputs[index])) return sql;
  if (type.base === 'row') return `IF(${sql} IS NOT NULL, ROW(${outputs.join(', ')}))`;
  if (type.base === 'array') return `transform(${sql}, ${key} -> ${outputs[0]})`;
  const keyed = `transform_keys(${sql}, (${key}, ${value}) -> ${outputs[0]})`;
  return `transform_values(${keyed}, (${key}, ${value}) -> ${outputs[1]})`;
}

function trinoType(type: ColumnType): string {
  switch (type.kind) {
    case 'decimal':
      return `decimal(${type.precision},${type.scale})`;
    case 'array':
      return `array(${trinoType(type.element)})`;
    case 'map':
      return `map(${trinoType(type.key)}, ${trinoType(type.value)})`;
    case 'row':
      return `row(${type.fields.map((field, index) => `f${index} ${trinoType(field.type)}`).join(', ')})`;
    default:
      return PRIMITIVES[type.kind].trino;
  }
}
