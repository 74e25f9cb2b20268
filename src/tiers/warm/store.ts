import { tenantKey } from '../../clickhouse/sql.ts';
import type { Call } from '../../common/call.ts';
import { sha256 } from '../../common/ids.ts';
import type { TierContext } from '../context.ts';
import { clockVersion, keyOf, prepareToReplace, replacedBytes } from '../versions.ts';
import { embedNow } from './embedding/index-rows.ts';
import { termsOf } from './text/words.ts';

export interface NewRecord {
  id: string;
  kind: string;
  title: string;
  body: string;
  ts: string;
  /** A JSON object. */
  attributes: string;
  user_id?: string;
  session_id?: string;
  seq?: number;
  role?: string;
  fact_key?: string;
  importance?: number;
  superseded_at?: string | null;
  /** Terms to index beside those of the text. */
  tags?: string[];
  /** From `prepareToReplace`, if that was asked already. */
  version?: number;
}

/** Stores records, each in place of any with its id. They are found by keyword even if embedding them fails. */
export async function storeRecords(
  context: TierContext,
  domain: string,
  records: NewRecord[],
  call: Call,
): Promise<void> {
  await embedRecords(context, await writeRecords(context, domain, records, call), call);
}

export type WrittenRecord = NewRecord & { domain: string; user_id: string; digest: string };

export async function writeRecords(
  context: TierContext,
  domain: string,
  records: NewRecord[],
  call: Call,
): Promise<WrittenRecord[]> {
  // A message is written once, so it replaces nothing.
  const keys = records.filter(({ session_id, version }) => !session_id && !version).map((row) => keyOf('records', row));
  const replacing = keys.length > 0 && (await prepareToReplace(context, { table: 'records', domain, keys }, call));
  const version = replacing ? replacing.version : clockVersion();
  const rows = records.map(({ tags = [], ...record }) => {
    const text = `${record.title}\n${record.body}`;
    const derived = { terms: [...termsOf(text), ...tags], digest: sha256(text).slice(0, 16) };
    return { user_id: '', importance: 0.5, version, ...record, domain, ...derived };
  });
  await context.tierWriter.write('records', rows, call, () => {
    const keyed = rows.filter(({ session_id }) => !session_id);
    const oldest = keyed.reduce((least, row) => Math.min(least, row.version), Infinity);
    const target = { domain, keys: keyed.map((row) => keyOf('records', row)), version: oldest };
    return replacedBytes(context, { table: 'records', ...target }, call);
  });
  return rows;
}

export function embedRecords(context: TierContext, records: WrittenRecord[], call: Call): Promise<void> {
  const tenant = tenantKey(call.tenant);
  return embedNow(
    context,
    records.map((record) => ({ ...record, tenant })),
    call.signal,
  );
}
