/** Spells a preview's names and values as SQL that DuckDB and Trino read alike. */

/** How the server ends a cell that it has cut. */
const SHORTENED = '… [shortened]';

/** The engines disagree on infinity, on years outside these, and on the end of a day. */
const PORTABLE_TIME = /^(?!0000)\d{4}-|^(?!24)\d\d:/;

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function quoteDataset(name: string): string {
  return name.split('.').map(quoteName).join('.');
}

/** SQL text cannot carry a NUL. */
export function quoteText(text: string): string {
  return `'${text.replaceAll("'", "''").replaceAll('\0', "' || chr(0) || '")}'`;
}

export function isNested(type: string): boolean {
  return /^(array|map|row)\(/.test(type);
}

export function isShortened(value: unknown): value is string {
  return typeof value === 'string' && value.endsWith(SHORTENED);
}

export function shownStart(shortened: string): string {
  return shortened.slice(0, -SHORTENED.length);
}

/** A value that is not null, or nothing if it cannot be spelled exactly. */
export function literalOf(value: unknown, type: string): string | undefined {
  if (isNested(type) || isShortened(value)) return undefined;
  const text = String(value);
  if (/^(date|time)/.test(type) && !PORTABLE_TIME.test(text)) return undefined;
  switch (type) {
    case 'varchar':
      return quoteText(text);
    case 'boolean':
    case 'integer':
    case 'bigint':
      return typeof value === 'string' ? `CAST(${quoteText(text)} AS bigint)` : text;
    case 'varbinary':
      return `from_base64(${quoteText(text)})`;
    // Trino's casts to these round to milliseconds, unless they name a precision, which DuckDB refuses.
    case 'time':
      return `TIME ${quoteText(text)}`;
    case 'timestamp':
    case 'timestamp with time zone':
      return `TIMESTAMP ${quoteText(text.replace('T', ' ').replace(/Z$/, ' UTC'))}`;
    default:
      return /^(date|uuid|real|double|decimal\(\d+,\d+\))$/.test(type)
        ? `CAST(${quoteText(text)} AS ${type})`
        : undefined;
  }
}
