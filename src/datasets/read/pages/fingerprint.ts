import type { Binding } from '../../../catalog/bind.ts';
import { identifier } from '../../../clickhouse/sql.ts';
import type { Call } from '../../../common/call.ts';
import { sha256 } from '../../../common/ids.ts';
import type { LiveTable } from '../../../engines/engine.ts';
import type { ReadContext } from '../../context.ts';

/** The rows may differ from run to run with no sign of it: by the clock, by chance, or in another's database. */
export function isUnforeseeable({ query: { facts, tables } }: Binding): boolean {
  return facts.volatile || tables.some(({ table }) => table.kind === 'live' && table.tenantKey === undefined);
}

/** The same on every replica for the same SQL over the same data. */
export async function fingerprintOf(context: ReadContext, binding: Binding, call: Call): Promise<string> {
  const { sql, facts } = binding.query;
  const data = await Promise.all(
    binding.resolved.map((each) => (each.kind === 'live' ? digestOf(context, each.table, call) : each.cacheKey)),
  );
  // Such a query is run anew for each first page, and one subject's run must not replace another's.
  const subject = isUnforeseeable(binding) ? call.caller.subject : '';
  return sha256(JSON.stringify([call.tenant.id, subject, facts.dialect, sql, data]));
}

/** A tier table has no versions, so its rows are hashed. */
async function digestOf(
  { clickhouse }: ReadContext,
  { name, table, tenantKey }: LiveTable,
  call: Call,
): Promise<string> {
  if (tenantKey === undefined) return name;
  const { rows } = await clickhouse.select<{ digest: string }>(
    `SELECT toString(sum(cityHash64(toString(tuple(*))))) AS digest FROM ${identifier(table)} WHERE tenant = ${tenantKey}`,
    call,
  );
  return `${name} ${rows[0]?.digest}`;
}
