import { type BindOptions, bindQuery, withQueryTimeout } from '../../catalog/bind.ts';
import type { DatasetReply } from '../../catalog/describe.ts';
import type { WriteTarget } from '../../catalog/publish.ts';
import type { Call } from '../../common/call.ts';
import type { Engine } from '../../engines/engine.ts';
import { KEYS } from '../../store/keys.ts';
import type { WriteContext } from '../context.ts';
import { staleNotice, staleWarnings } from '../history/stale.ts';
import { type Incoming, storeRows, type WriteRequest } from './store-rows.ts';

export function derive(
  context: WriteContext,
  request: WriteRequest,
  sql: string,
  untimed: Call,
): Promise<DatasetReply> {
  const call = withQueryTimeout(context, untimed);
  return storeRows(context, request, call, (target) => queryRows(context, sql, target, call));
}

/** The result of a caller's SQL, as rows for `target`. */
export async function queryRows(
  context: WriteContext,
  sql: string,
  target: WriteTarget,
  call: Call,
  options: BindOptions & { engine?: Engine } = {},
): Promise<Incoming> {
  const { engine = context.engine } = options;
  const { query, parents, followed } = await bindQuery(context, engine, sql, call, options);
  // Writing over a dataset changes lineage, after which advice on a refresh may no longer hold.
  const warnings = target.current ? staleNotice(followed) : await staleWarnings(context, followed, call);
  return {
    rows: await (engine.store?.(query, KEYS.table(call.tenant.id, target.id), call) ?? engine.rows(query, call)),
    origin: { source: 'derived', sourceRef: null, sql, dialect: engine.dialect, reproducible: true },
    parents,
    warnings,
  };
}
