/** A caller's filter, read against the rows that it is for. */

import type { QuerySettings } from '../../clickhouse/driver.ts';
import { listNames, shorten } from '../../common/text.ts';
import type { ParsedFilter } from '../../guard/filter/parse.ts';
import { refuse } from '../../guard/filter/refuse.ts';
import { Compiler } from './compile.ts';
import { type Columns, columnNamed } from './names.ts';
import { type PlainTest, plainTest } from './plain.ts';
import { type RowScope, StoredNames, suggest } from './stored-names.ts';

/** ClickHouse holds every expression's values for a whole block of rows at once. */
const BLOCK_CELLS = 2 ** 20;
const MOST_BLOCK_ROWS = 65_409;
const MOST_NAMED = 3;

export interface Filter {
  /** Conditions joined by AND. */
  sql: string;
  /** For each statement that holds `sql`. */
  settings: QuerySettings;
  usesTime: boolean;
  /** The same test for rows in memory, if the filter is plain enough. */
  plain?: PlainTest;
  /** Says which names no row has, if there are any. They count as NULL. */
  unknown?: string;
  /** How the filter was read, where that is not plain. */
  notes: string[];
}

export const NO_FILTER: Filter = { sql: 'true', settings: {}, usesTime: false, plain: () => true, notes: [] };

export async function readFilter(parsed: ParsedFilter | undefined, columns: Columns, rows: RowScope): Promise<Filter> {
  if (!parsed) return NO_FILTER;
  const attributes = parsed.names.filter((name) => !columnNamed(name, columns));
  const stored = await StoredNames.find(rows, attributes);
  const blockRows = Math.floor(BLOCK_CELLS / parsed.leaves.size);
  const settings: QuerySettings = blockRows < MOST_BLOCK_ROWS ? { max_block_size: blockRows } : {};
  let compiler = new Compiler(parsed, columns, stored);
  let sql = compiler.where();
  if (compiler.doubts.size > 0) {
    const seen = await rows.select<{ text: string }>(
      `SELECT DISTINCT text FROM (SELECT arrayJoin(${compiler.doubtsSeen()}) AS text ${rows.source})
       WHERE text != '' LIMIT ${compiler.doubts.size}`,
      settings,
    );
    compiler = new Compiler(parsed, columns, stored, new Set(seen.map(({ text }) => text)));
    sql = compiler.where();
  }
  // Of a domain without rows, no name can be called wrong.
  const isEmpty = async (): Promise<boolean> => (await rows.select(`SELECT 1 ${rows.source} LIMIT 1`)).length === 0;
  if (compiler.unknown.size > 0 && (await isEmpty())) compiler.unknown.clear();
  const unknown = explainUnknown([...compiler.unknown], compiler.names.known);
  const texts = [...compiler.texts];
  const asText = `The filter's ${listNames(texts)} was read as text, which is best put in single quotes.`;
  const notes = [...(unknown ? [unknown] : []), ...(texts.length > 0 ? [asText] : [])];
  const areAttributes = parsed.names.every((name) => !columnNamed(name, columns) && stored.hasExactly(name));
  const plain = stored.areAsWritten && areAttributes ? plainTest(parsed) : undefined;
  return { sql, settings, usesTime: compiler.usesTime, plain, unknown, notes };
}

/** A slip is refused. Any other name may be one that later rows will have, as when a search waits for an error. */
function explainUnknown(unknown: string[], known: string[]): string | undefined {
  if (unknown.length === 0) return undefined;
  const suggestions = unknown.map((name) => ({ name: shorten(name, 100), ...suggest(name, known) }));
  const listed = `The names are ${listNames(known, 20)}.`;
  const slip = suggestions.find(({ isSlip }) => isSlip);
  if (slip) {
    const hint = `Did you mean "${slip.nearest}"? Text goes in single quotes. ${listed}`;
    refuse(`names "${slip.name}", which no row of this domain has`, hint);
  }
  const guesses = suggestions
    .flatMap(({ name, nearest }) => (nearest ? [`The nearest to "${name}" is "${shorten(nearest, 100)}". `] : []))
    .slice(0, MOST_NAMED);
  return `No row of this domain has the name ${listNames(unknown)}. ${guesses.join('')}${listed}`;
}
