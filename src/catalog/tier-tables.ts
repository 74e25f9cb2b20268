import { tenantKey } from '../clickhouse/sql.ts';
import { checkAllowed } from '../common/access.ts';
import type { Call } from '../common/call.ts';
import { CisternError } from '../common/errors.ts';
import { listNames } from '../common/text.ts';
import type { LiveColumn, LiveTable } from '../engines/engine.ts';
import { noteSource } from '../registry/erasures.ts';
import type { CatalogContext } from './context.ts';

const text = (...names: string[]): LiveColumn[] =>
  names.map((name) => ({ name, type: { kind: 'varchar' }, stored: 'plain' }));
const time = (name: string): LiveColumn => ({ name, type: { kind: 'timestamptz' }, stored: 'micros' });
const number = (name: string, kind: 'bigint' | 'double'): LiveColumn => ({ name, type: { kind }, stored: 'plain' });

/** What SQL sees of each tier table. The views of migrations/clickhouse have the same columns. */
export const TIER_VIEWS: Record<string, { description: string; columns: LiveColumn[] }> = {
  'graph.edges': {
    description: 'Relations between entities',
    columns: text('domain', 'src', 'dst', 'relation', 'attributes'),
  },
  'graph.entities': { description: 'Entities', columns: text('domain', 'id', 'kind', 'attributes') },
  'hot.cases': {
    description: 'Cases, each with one row of its own and one for every pinned event',
    columns: [
      ...text('domain', 'case_id', 'title', 'note'),
      time('created_at'),
      ...text('event_id'),
      time('ts'),
      ...text('message', 'attributes'),
    ],
  },
  'hot.events': {
    description: 'Recent events',
    columns: [...text('domain'), time('ts'), ...text('id', 'message', 'attributes')],
  },
  'hot.messages': {
    description: 'Recent chat messages',
    columns: [
      ...text('user_id', 'session_id', 'id'),
      time('ts'),
      number('seq', 'bigint'),
      ...text('role', 'kind', 'content', 'metadata'),
    ],
  },
  'warm.records': {
    description: 'Records, and in domain conversation facts and past messages',
    columns: [
      ...[
        ...text('domain', 'id', 'kind', 'title', 'body'),
        time('ts'),
        ...text('attributes', 'user_id', 'session_id', 'fact_key'),
      ],
      ...[number('importance', 'double'), time('superseded_at')],
    ],
  },
};

export const TIER_SCHEMAS = ['hot', 'warm', 'graph'];

export function isTierName(name: string): boolean {
  return TIER_SCHEMAS.some((schema) => name.startsWith(`${schema}.`));
}

/** The caller's rows of a tier table. */
export async function tierTable({ clickhouse }: CatalogContext, name: string, call: Call): Promise<LiveTable> {
  checkAllowed(call.caller, name);
  const columns = TIER_VIEWS[name]?.columns;
  if (!columns) {
    const hint = `The tier tables are ${listNames(Object.keys(TIER_VIEWS))}. They have no versions.`;
    throw new CisternError('not_found', `There is no table "${name}".`, hint);
  }
  noteSource(call, name);
  const table = name.replace(/^\w+\./, 'tier_');
  return {
    kind: 'live',
    name,
    database: await clickhouse.database(),
    table,
    columns,
    tenantKey: tenantKey(call.tenant),
  };
}
