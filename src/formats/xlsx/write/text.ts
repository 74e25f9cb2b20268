/** DuckDB expressions for text in a sheet. */

/** What XML 1.0 cannot hold, even as a character reference. */
const UNWRITABLE = String.raw`\x00-\x08\x0B\x0C\x0E-\x1F\x{FFFE}\x{FFFF}`;

/** What follows a cell's address. An inline string is never run as a formula. */
export function textBodySql(text: string): string {
  return `' t="inlineStr"><is><t xml:space="preserve">' || ${escapedSql(text)} || '</t></is></c>'`;
}

/** Excel counts UTF-16 units, so a character past U+FFFF is two. */
export function excelLengthSql(text: string): string {
  return `CASE WHEN strlen(${text}) = length(${text}) THEN length(${text})
    ELSE length(regexp_replace(${text}, '[\\x{10000}-\\x{10FFFF}]', '..', 'g')) END`;
}

function escapedSql(text: string): string {
  const markup = `replace(replace(replace(${text}, '&', '&amp;'), '<', '&lt;'), '>', '&gt;')`;
  // A parser would read a bare carriage return as a line feed.
  const xml = `replace(replace(${markup}, chr(13), '&#13;'), chr(10), '&#10;')`;
  // Text that looks like an escape has its underscore escaped, for which "<" is now free to stand in.
  // Two lookalikes can share an underscore, and the pattern cannot look ahead, so it is applied twice.
  const mark = (sql: string): string => `regexp_replace(${sql}, '_(x[0-9A-Fa-f]{4}[_<${UNWRITABLE}])', '<\\1', 'g')`;
  const characters = `list_transform(string_split(${mark(mark(xml))}, ''), lambda c: CASE
    WHEN c = '<' THEN '_x005F_'
    WHEN regexp_matches(c, '[${UNWRITABLE}]') THEN printf('_x%04X_', unicode(c))
    ELSE c END)`;
  return `CASE WHEN regexp_matches(${text}, '_x[0-9A-Fa-f]{4}|[${UNWRITABLE}]') THEN array_to_string(${characters}, '') ELSE ${xml} END`;
}
