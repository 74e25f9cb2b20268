import type { Call } from '../common/call.ts';
import { KEYS } from '../store/keys.ts';
import { bindQuery, withQueryTimeout } from './bind.ts';
import type { DatasetReply } from './describe.ts';
import type { Services } from './services.ts';
import { storeRows, type WriteRequest } from './store-rows.ts';

export function derive(services: Services, request: WriteRequest, sql: string, untimed: Call): Promise<DatasetReply> {
  const { engine } = services;
  const call = withQueryTimeout(services, untimed);
  return storeRows(services, request, call, async ({ id }) => {
    const { query, parents } = await bindQuery(services, sql, call);
    return {
      rows: await (engine.store?.(query, KEYS.table(call.tenant.id, id), call) ?? engine.rows(query, call)),
      origin: { source: 'derived', sourceRef: null, sql, dialect: engine.dialect, reproducible: true },
      parents,
    };
  });
}
