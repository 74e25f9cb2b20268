import { type BindOptions, bindQuery, withQueryTimeout } from '../../catalog/bind.ts';
import type { WriteTarget } from '../../catalog/change.ts';
import type { DatasetReply } from '../../catalog/describe.ts';
import { followedIn } from '../../catalog/resolve.ts';
import type { Call } from '../../common/call.ts';
import type { Engine } from '../../engines/engine.ts';
import { NO_COLUMNS } from '../../schema/evolve.ts';
import { schemaOf } from '../../schema/fields.ts';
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
  const { query, parents, resolved } = await bindQuery(context, engine, sql, call, options);
  const followed = followedIn(resolved);
  // Writing over a dataset changes lineage, after which advice on a refresh may no longer hold.
  const warnings = target.current ? staleNotice(followed) : await staleWarnings(context, followed, call);
  const destination = {
    folder: KEYS.table(call.tenant.id, target.id),
    previous: schemaOf(target.current?.head ?? NO_COLUMNS),
  };
  return {
    rows: await (engine.store?.(query, destination, call) ?? engine.rows(query, call)),
    origin: { kind: 'derived' },
    query: { sql, dialect: engine.dialect, reproducible: true },
    parents,
    warnings,
  };
}
