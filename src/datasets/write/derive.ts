import { type BindOptions, bindQuery, withQueryTimeout } from '../../catalog/bind.ts';
import type { DatasetReply } from '../../catalog/describe.ts';
import type { Target } from '../../catalog/publish.ts';
import type { Call } from '../../common/call.ts';
import type { Services } from '../../services.ts';
import { KEYS } from '../../store/keys.ts';
import { type Incoming, storeRows, type WriteRequest } from './store-rows.ts';

export function derive(services: Services, request: WriteRequest, sql: string, untimed: Call): Promise<DatasetReply> {
  const call = withQueryTimeout(services, untimed);
  return storeRows(services, request, call, (target) => queryRows(services, sql, target, call));
}

/** The result of a caller's SQL, as rows for `target`. */
export async function queryRows(
  services: Services,
  sql: string,
  target: Target,
  call: Call,
  options: BindOptions = {},
): Promise<Incoming> {
  const { engine = services.engine } = options;
  const { query, parents, warnings } = await bindQuery(services, sql, call, {
    ...options,
    changesLineage: target.current !== undefined,
  });
  return {
    rows: await (engine.store?.(query, KEYS.table(call.tenant.id, target.id), call) ?? engine.rows(query, call)),
    origin: { source: 'derived', sourceRef: null, sql, dialect: engine.dialect, reproducible: true },
    parents,
    warnings,
  };
}
