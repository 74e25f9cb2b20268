/** Standard SQL quoting, which DuckDB and Trino share. */
export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function quoteText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** A dataset's name for SQL that a hint suggests. Trino takes letters beyond ASCII only in quotes. */
export function nameInSql(name: string): string {
  return name.replace(/[^.]+/g, (part) => (/^\w+$/.test(part) ? part : quoteName(part)));
}
