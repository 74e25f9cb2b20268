/** DuckDB expressions that spell values as previews do, so that bulk text never passes through JavaScript. */
import { quoteName } from '../common/sql.ts';
import type { ColumnType } from './types.ts';

/** The value as a CSV cell. Types that DuckDB already writes this way are left for its faster writer. */
export function cellSql(sql: string, type: ColumnType): string {
  switch (type.kind) {
    case 'real':
    case 'double':
      return `CASE WHEN isfinite(${sql}) THEN CAST(${sql} AS VARCHAR) ELSE ${nonFiniteSql(sql)} END`;
    case 'decimal':
      // DuckDB writes .5 when a type has no digits before its point.
      return type.precision === type.scale ? `replace(CAST(${sql} AS VARCHAR), '.', '0.')` : sql;
    case 'varbinary':
      return `to_base64(${sql})`;
    case 'time':
      return `regexp_replace(CAST(${sql} AS VARCHAR) || '00', '(\\.(\\d{3})+)\\d{0,2}$|(:\\d\\d)00$', '\\1\\3')`;
    case 'date':
      return calendarSql(sql, `CAST(${sql} AS VARCHAR)`, "''");
    case 'timestamp':
      return timestampSql(sql, '');
    case 'timestamptz':
      // Formatting in a zone goes through ICU, which is many times slower than the plain UTC value.
      return timestampSql(
        `CASE WHEN isfinite(${sql}) THEN make_timestamp(epoch_us(${sql})) ELSE ${sql}::TIMESTAMP END`,
        'Z',
      );
    case 'array':
    case 'map':
    case 'row':
      return `CAST(to_json(${jsonSql(sql, type)}) AS VARCHAR)`;
    default:
      return sql;
  }
}

/** A value whose `to_json` is the contract's spelling. */
export function jsonSql(sql: string, type: ColumnType, depth = 0): string {
  const item = `item${depth}`;
  switch (type.kind) {
    case 'bigint': {
      const safe = `${sql} BETWEEN ${Number.MIN_SAFE_INTEGER} AND ${Number.MAX_SAFE_INTEGER}`;
      return `CASE WHEN ${safe} THEN to_json(${sql}) ELSE to_json(CAST(${sql} AS VARCHAR)) END`;
    }
    case 'real':
    case 'double': {
      const shortest = type.kind === 'real' ? `${sql}::VARCHAR::DOUBLE` : sql;
      return `CASE WHEN isfinite(${sql}) THEN to_json(${shortest}) ELSE to_json(${nonFiniteSql(sql)}) END`;
    }
    case 'decimal':
      return `CAST(${cellSql(sql, type)} AS VARCHAR)`;
    case 'array':
      return `list_transform(${sql}, lambda ${item}: ${jsonSql(item, type.element, depth + 1)})`;
    case 'map': {
      const key = keySql(`${item}.key`, type.key);
      const value = jsonSql(`${item}.value`, type.value, depth + 1);
      return `map_from_entries(list_transform(map_entries(${sql}), lambda ${item}: {'key': ${key}, 'value': ${value}}))`;
    }
    case 'row': {
      const fields = type.fields.map(
        ({ name, type: inner }) => `${quoteName(name)} := ${jsonSql(`(${sql}).${quoteName(name)}`, inner, depth)}`,
      );
      return `CASE WHEN ${sql} IS NOT NULL THEN struct_pack(${fields.join(', ')}) END`;
    }
    default:
      return cellSql(sql, type);
  }
}

/** A key is text, so a float must have JavaScript's very characters: `30` and `1e+21`, not `30.0` and `1e21`. */
function keySql(sql: string, type: ColumnType): string {
  if (type.kind !== 'real' && type.kind !== 'double') return `CAST(${cellSql(sql, type)} AS VARCHAR)`;
  const text = `trim(CAST(${jsonSql(sql, type)} AS VARCHAR), '"')`;
  return `regexp_replace(regexp_replace(${text}, '\\.0$', ''), 'e(\\d)', 'e+\\1')`;
}

function nonFiniteSql(sql: string): string {
  return `CASE WHEN isnan(${sql}) THEN 'NaN' WHEN ${sql} > 0 THEN 'Infinity' WHEN ${sql} < 0 THEN '-Infinity' END`;
}

function timestampSql(sql: string, zone: string): string {
  const formatted = (datePart: string): string => `CASE
    WHEN epoch_us(${sql}) % 1000000 = 0 THEN strftime(${sql}, '${datePart}T%H:%M:%S${zone}')
    WHEN epoch_us(${sql}) % 1000 = 0 THEN strftime(${sql}, '${datePart}T%H:%M:%S.%g${zone}')
    ELSE strftime(${sql}, '${datePart}T%H:%M:%S.%f${zone}') END`;
  return calendarSql(sql, formatted('%Y-%m-%d'), formatted(''));
}

/** DuckDB's own text is ISO 8601 only for the years 1 to 9999. */
function calendarSql(sql: string, usual: string, timeOfDay: string): string {
  const year = `year(${sql})`;
  return `CASE
    WHEN ${sql} >= DATE '0001-01-01' AND ${sql} < DATE '10000-01-01' THEN ${usual}
    WHEN isfinite(${sql}) THEN
      CASE WHEN ${year} = 0 THEN '0000' ELSE printf('%+07d', ${year}) END || strftime(${sql}, '-%m-%d') || ${timeOfDay}
    WHEN ${sql} > DATE '2000-01-01' THEN 'Infinity'
    WHEN ${sql} IS NOT NULL THEN '-Infinity' END`;
}
