import { quoteName } from '../../common/sql.ts';
import type { LiveTable } from '../engine.ts';

const CATALOG = 'clickhouse';

/** A ClickHouse table as a subquery. Trino's rules add the same tenant filter, from the user's name. */
export function liveSubquery({ database, table, columns, tenantKey }: LiveTable): string {
  const from = [CATALOG, database, table].map(quoteName).join('.');
  if (tenantKey === undefined) return `SELECT * FROM ${from}`;
  const selected = columns.map(({ name, stored }) => {
    const instant = `from_unixtime_nanos(CAST(${quoteName(name)} AS decimal(19,0)) * 1000)`;
    return stored === 'micros'
      ? `CAST(${instant} AS timestamp(6) with time zone) AS ${quoteName(name)}`
      : quoteName(name);
  });
  return `SELECT ${selected.join(', ')} FROM ${from} WHERE tenant = BIGINT '${tenantKey}'`;
}
