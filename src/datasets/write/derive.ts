import { bindQuery, withQueryTimeout } from '../../catalog/bind.ts';
import type { WriteTarget } from '../../catalog/change.ts';
import type { WriteReply } from '../../catalog/describe.ts';
import { followedIn } from '../../catalog/resolve.ts';
import type { Call } from '../../common/call.ts';
import type { BoundQuery, Engine } from '../../engines/engine.ts';
import { schemaOf } from '../../schema/fields.ts';
import { KEYS } from '../../store/keys.ts';
import type { WriteContext } from '../context.ts';
import { afterOwnQuery } from '../history/recipe.ts';
import { staleNotice, staleWarnings } from '../history/stale.ts';
import { type Draft, emptyDraft } from './draft.ts';
import type { WritableRows } from './stage.ts';
import { type Incoming, storeRows, type WriteRequest } from './store-rows.ts';

export function derive(context: WriteContext, request: WriteRequest, sql: string, untimed: Call): Promise<WriteReply> {
  const call = withQueryTimeout(context, untimed);
  const { engine, registry } = context;
  return storeRows(context, request, call, async ({ id, current }: WriteTarget): Promise<Incoming> => {
    const { query, parents, resolved } = await bindQuery(context, engine, sql, call);
    const followed = followedIn(resolved);
    const { dialect } = engine;
    return {
      // Writing over a dataset changes lineage, after which advice on a refresh may no longer hold.
      warnings: current ? staleNotice(followed) : await staleWarnings(context, followed, call),
      rows: await resultFor(emptyDraft(id, current?.head), engine, query, call),
      origin: { kind: 'derived' },
      query: { sql, dialect, reproducible: true },
      parents,
      recipe: current && (await afterOwnQuery(registry.db, current, { ...request, sql, dialect }, resolved)),
    };
  });
}

/** The result of a caller's SQL, as rows for a draft. */
export function resultFor(draft: Draft, engine: Engine, query: BoundQuery, call: Call): Promise<WritableRows> {
  const destination = { folder: KEYS.table(call.tenant.id, draft.datasetId), previous: schemaOf(draft) };
  return engine.store?.(query, destination, call) ?? engine.rows(query, call);
}
