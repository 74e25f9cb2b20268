/** Rows that were read from a tier table, whose columns for Cistern's own use are no attributes. */

import { TIER_VIEWS } from '../../catalog/tier-tables.ts';
import { literal, tenantKey } from '../../clickhouse/sql.ts';
import type { Call } from '../../common/call.ts';
import { isObject } from '../../common/is-object.ts';
import type { LoadContext } from '../context.ts';

type Row = Record<string, unknown>;

/** What a record that is nobody's memory has in these columns. */
const UNUSED: Row = { user_id: '', session_id: '', fact_key: '', importance: 0.5, superseded_at: null };
/** These describe the case, and not its event. */
const OF_A_CASE = ['case_id', 'title', 'note', 'created_at'];
const MOST_DOMAIN_CHARACTERS = 128;

const TABLES = Object.entries(TIER_VIEWS)
  .map(([name, { columns }]) => ({ table: name.replace(/^\w+\./, ''), columns: columns.map(({ name }) => name) }))
  .filter(({ columns }) => columns.includes('attributes'));

/**
 * Gives a function that takes those columns out of a batch. Any row may have a `domain` of its own, so a copy is one
 * that has every column of a table and names a domain there. The answers are kept, so that each reading is the same.
 */
export function copyCleaner({ clickhouse }: LoadContext, call: Call): (batch: unknown[]) => Promise<unknown[]> {
  const known = new Map(TABLES.map(({ table }) => [table, new Map<unknown, boolean>()]));
  return async (batch) => {
    const origins = batch.map(tableLike);
    for (const [table, domains] of known) {
      const named = batch.flatMap((row, at) => (origins[at] === table ? [String((row as Row).domain)] : []));
      const unasked = [...new Set(named)].filter((domain) => !domains.has(domain));
      if (unasked.length === 0) continue;
      const sql = `SELECT DISTINCT domain FROM ${table}
        WHERE tenant = ${tenantKey(call.tenant)} AND domain IN (${unasked.map(literal).join(', ')})`;
      const found = new Set((await clickhouse.select<Row>(sql, call)).rows.map(({ domain }) => domain));
      for (const domain of unasked) domains.set(domain, found.has(domain));
    }
    return batch.flatMap((row, at) => {
      const table = origins[at] ?? '';
      return known.get(table)?.get((row as Row).domain) ? cleaned(row as Row, table) : [row];
    });
  };
}

function tableLike(row: unknown): string | undefined {
  if (!isObject(row) || typeof row.attributes !== 'string') return undefined;
  if (typeof row.domain !== 'string' || row.domain.length > MOST_DOMAIN_CHARACTERS) return undefined;
  const fitting = TABLES.filter(({ columns }) => columns.every((name) => Object.hasOwn(row, name)));
  // A record has every column of an entity too.
  return fitting.sort((a, b) => b.columns.length - a.columns.length)[0]?.table;
}

/** Nothing for the row that stands for a case itself. */
function cleaned({ domain, ...row }: Row, table: string): Row[] {
  const without = (isOwn: (name: string, value: unknown) => boolean): Row =>
    Object.fromEntries(Object.entries(row).filter(([name, value]) => !isOwn(name, value)));
  if (table === 'records') return [without((name, value) => UNUSED[name] === value)];
  if (table !== 'cases' || Object.hasOwn(row, 'id')) return [row];
  if (row.event_id === '') return [];
  return [{ id: row.event_id, ...without((name) => name === 'event_id' || OF_A_CASE.includes(name)) }];
}
