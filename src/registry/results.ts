import { newId } from '../common/ids.ts';
import type { Parent } from './lineage.ts';
import type { Db } from './tables.ts';

/** The first rows of a query's result, or all of them, in the order in which its pages give them. */
export interface KeptResult {
  id: string;
  storeKey: string;
  expiresAt: number;
  /** A hash of the SQL and of the data that it read. */
  fingerprint: string;
  sqlHash: string;
  parents: Parent[];
  rows: number;
  whole: boolean;
  sizeBytes: number;
  createdAt: number;
}

const PREFIX_LENGTH = 10;

/** It starts like the fingerprint, so the primary key finds a query's results. */
export function newResultId(fingerprint: string): string {
  return fingerprint.slice(0, PREFIX_LENGTH) + newId().slice(PREFIX_LENGTH);
}

export async function findResult(db: Db, tenantId: string, id: string): Promise<KeptResult | undefined> {
  return (await readResults(db, tenantId, id, id))[0];
}

export async function findLatestResult(db: Db, tenantId: string, fingerprint: string): Promise<KeptResult | undefined> {
  const prefix = fingerprint.slice(0, PREFIX_LENGTH);
  const results = await readResults(db, tenantId, prefix, `${prefix}g`);
  return results.filter((result) => result.fingerprint === fingerprint).sort((a, b) => b.createdAt - a.createdAt)[0];
}

/** Adds a result, or replaces the one with its id. */
export async function saveResult(tx: Db, tenantId: string, result: KeptResult): Promise<void> {
  const { id, storeKey, expiresAt, ...details } = result;
  await tx.deleteFrom('transfers').where('id', '=', id).execute();
  await tx
    .insertInto('transfers')
    .values({
      id,
      tenant_id: tenantId,
      kind: 'result',
      store_key: storeKey,
      dataset_ids: result.parents.map((parent) => parent.id ?? parent.writtenName).join(),
      details: JSON.stringify(details),
      traced: 1,
      expires_at: expiresAt,
    })
    .execute();
}

export async function prolongResult(db: Db, id: string, expiresAt: number): Promise<void> {
  await db.updateTable('transfers').set({ expires_at: expiresAt }).where('id', '=', id).execute();
}

/** Ends the results that were used longest ago, until the rest are within bounds. Returns the keys of their files. */
export async function trimResults(tx: Db, tenantId: string, most: { count: number; bytes: number }): Promise<string[]> {
  const results = (await readResults(tx, tenantId, '0', 'g')).sort((a, b) => b.expiresAt - a.expiresAt);
  let bytes = 0;
  const ended = results.filter(({ sizeBytes }, index) => {
    bytes += sizeBytes;
    return index > 0 && (index >= most.count || bytes > most.bytes);
  });
  for (const { id } of ended) await tx.deleteFrom('transfers').where('id', '=', id).execute();
  return ended.map(({ storeKey }) => storeKey);
}

async function readResults(db: Db, tenantId: string, firstId: string, lastId: string): Promise<KeptResult[]> {
  const rows = await db
    .selectFrom('transfers')
    .select(['id', 'store_key', 'expires_at', 'details'])
    .where('id', '>=', firstId)
    .where('id', '<=', lastId)
    .where('tenant_id', '=', tenantId)
    .where('kind', '=', 'result')
    .where('expires_at', '>', Date.now())
    .execute();
  return rows.map((row) => ({
    ...JSON.parse(row.details ?? ''),
    id: row.id,
    storeKey: row.store_key,
    expiresAt: row.expires_at,
  }));
}
