import { quoteName } from '../../common/sql.ts';
import type { Span, SqlFacts, TableSite } from '../facts.ts';
import { requestOf, type TableRequest } from '../policy.ts';
import { type Position, positionOf } from '../tokens.ts';

/**
 * The name that a table is bound to, or its parts with qualifiers first, without quotes. Give a qualifier: a CTE of the
 * caller's can hide a simple name.
 */
export type BoundName = (request: TableRequest) => string | readonly string[] | Subquery;

/** A query that takes a table's place. `name` is used where the table's own would be ambiguous. */
export interface Subquery {
  sql: string;
  name: string;
}

/** Another name for a column, a field or an alias. It must leave alone any name that can be written bare. */
export type StandIn = (name: string) => string | undefined;

interface Edit extends Span {
  text: string;
}

/**
 * The text of a query that `judge` accepted, with each table under the name that it is bound to. It ends with
 * the query's last token, so it can be put in brackets.
 */
export function spliceTables(sql: string, facts: SqlFacts, boundName: BoundName, standIn?: StandIn): string {
  return apply(sql, editsOf(sql, facts, boundName, standIn));
}

/** Where a position that Trino reports in the result of `spliceTables` lies in the caller's text. */
export function locateInOriginal(
  sql: string,
  facts: SqlFacts,
  boundName: BoundName,
  spliced: Position,
  standIn?: StandIn,
): Position {
  const edits = editsOf(sql, facts, boundName, standIn);
  let index = indexOf(apply(sql, edits), spliced);
  for (const { start, end, text } of edits) {
    if (index < start) break;
    if (index < start + text.length) return positionOf(sql, start);
    index += end - start - text.length;
  }
  return positionOf(sql, index);
}

function editsOf(sql: string, { layout }: SqlFacts, boundName: BoundName, standIn?: StandIn): Edit[] {
  if (!layout) throw new Error('Only a query that the Trino front end has read can be spliced.');
  const qualifierEnds = new Set(layout.tables.flatMap(({ qualifiers }) => qualifiers.map(({ end }) => end)));
  const edits: Edit[] = [
    ...layout.tables.flatMap((site) => renameTable(site, boundName(requestOf(site.parts)), standIn)),
    ...layout.names.flatMap(({ name, ...span }) => {
      const other = standIn?.(name);
      return other === undefined || qualifierEnds.has(span.end) ? [] : { ...span, text: quoteName(other) };
    }),
    // Trino takes a whole query in brackets for a subquery, and drops its ORDER BY.
    ...layout.brackets.flatMap(({ start, end }) => [
      { start, end: start + 1, text: ' ' },
      { start: end - 1, end, text: ' ' },
    ]),
    { start: layout.end, end: sql.length, text: '' },
  ];
  return edits.sort((a, b) => a.start - b.start);
}

function renameTable(
  { start, end, parts, needsAlias, qualifiers, keyword }: TableSite,
  bound: ReturnType<BoundName>,
  standIn: StandIn | undefined,
): Edit[] {
  const isQuery = typeof bound === 'object' && 'sql' in bound;
  const table = isQuery ? `(${bound.sql})` : [bound].flat().map(quoteName).join('.');
  const name = parts.at(-1) ?? '';
  const visibleAs = needsAlias ? quoteName(standIn?.(name) ?? name) : isQuery ? quoteName(bound.name) : table;
  const aliased = needsAlias || (isQuery && qualifiers.length > 0);
  return [
    // `TABLE x` takes no alias.
    ...(keyword ? [{ ...keyword, text: 'SELECT * FROM' }] : []),
    // The spaces keep a quote from joining one beside it, as in `scratch.tmp"t"`.
    { start, end, text: aliased ? ` ${table} AS ${visibleAs} ` : ` ${table} ` },
    ...qualifiers.map((qualifier) => ({ ...qualifier, text: ` ${visibleAs}` })),
  ];
}

function apply(sql: string, edits: readonly Edit[]): string {
  return edits.map(({ start, text }, at) => sql.slice(edits[at - 1]?.end ?? 0, start) + text).join('');
}

/** Trino ends lines at \n alone, and counts columns in code points. */
function indexOf(text: string, { line, column }: Position): number {
  const lines = text.split(/(?<=\n)/);
  const before = lines.slice(0, Math.max(0, line - 1)).join('');
  return before.length + [...(lines[line - 1] ?? '')].slice(0, Math.max(0, column - 1)).join('').length;
}
