import { useRef } from 'preact/hooks';
import type { DatasetReply } from '../../../catalog/describe.ts';
import { callTool } from '../../api/tools.ts';
import { type Load, useLoad, usePolling } from '../../hooks/use-load.ts';
import { nullIfRefused, readChoices } from './choices.ts';

const MOST_DOMAINS = 1000;
const WHILE_EMPTY_MS = 3000;
const WHILE_IN_USE_MS = 15_000;

/** Null where they cannot all be listed. */
type Domains = string[] | null;

/** The domains that have rows in a tier table. With `watch`, new ones come by themselves. */
export function useDomains(table: string, watch: boolean): Load<Domains> {
  const last = useRef<{ state?: string; domains: Domains } | null>(null);
  const load = useLoad(
    async (signal) => {
      // Asked first, because it costs less than the query and does not crowd the audit trail.
      const state = watch ? await readState(table, signal) : undefined;
      if (state === undefined || state !== last.current?.state) {
        last.current = { state, domains: await readDomains(table, signal) };
      }
      return last.current.domains;
    },
    [table],
  );
  const domains = last.current?.domains;
  const interval = domains?.length ? WHILE_IN_USE_MS : WHILE_EMPTY_MS;
  usePolling(load, watch && domains !== null ? interval : undefined);
  // A failed look for new domains must not take away the view of the old ones.
  return last.current ? { ...load, value: domains, error: undefined } : load;
}

/** Changes when the table is written. */
async function readState(name: string, signal: AbortSignal): Promise<string | undefined> {
  const table = await callTool<DatasetReply>('inspect_dataset', { name }, { signal, polling: true }).catch(
    nullIfRefused,
  );
  if (!table) return undefined;
  return table.row_count === 0 ? 'empty' : `${table.row_count} ${table.updated_at}`;
}

async function readDomains(table: string, signal: AbortSignal): Promise<Domains> {
  const sql = `SELECT DISTINCT domain FROM ${table} WHERE domain <> 'conversation' ORDER BY domain`;
  const found = await readChoices<[string]>({ sql, limit: MOST_DOMAINS }, signal);
  return found && found.next_offset === undefined ? found.rows.map(([name]) => name) : null;
}
