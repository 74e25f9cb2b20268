import type { Clickhouse } from '../clickhouse/clickhouse.ts';
import { literal, tenantKey } from '../clickhouse/sql.ts';
import type { TierTable } from '../clickhouse/tables.ts';
import type { Call } from '../common/call.ts';
import { suggest } from './filter/stored-names.ts';
import { inDomain } from './scope.ts';

const MOST_COMPARED = 200;

/** An insight for a domain that has no rows in `tables`, if it is a slip for one that has. */
export async function nearDomain(
  clickhouse: Clickhouse,
  tables: TierTable[],
  domain: string,
  call: Call,
): Promise<string[]> {
  const inEach = (select: (table: TierTable) => string): string => `(${tables.map(select).join(' UNION ALL ')})`;
  const own = inEach((table) => `(SELECT 1 FROM ${table} WHERE ${inDomain(call, domain)} LIMIT 1)`);
  if ((await clickhouse.select(`SELECT 1 FROM ${own}`, call)).rows.length > 0) return [];
  const all = inEach((table) => `SELECT DISTINCT domain FROM ${table} WHERE tenant = ${tenantKey(call.tenant)}`);
  const { rows } = await clickhouse.select<{ domain: string }>(
    `SELECT domain FROM ${all} ORDER BY editDistance(lowerUTF8(domain), lowerUTF8(${literal(domain)})), domain LIMIT ${MOST_COMPARED}`,
    call,
  );
  const { nearest, isSlip } = suggest(
    domain,
    rows.map((row) => row.domain),
  );
  return isSlip ? [`Did you mean the domain "${nearest}"? Domains are case-sensitive.`] : [];
}
