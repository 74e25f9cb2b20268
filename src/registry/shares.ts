/** A share's terms are its owner's. What the reader has is a mirror: a dataset of its own, with only what the terms give. */
import { sql } from 'kysely';
import type { Tenant } from '../common/call.ts';
import type { Dialect } from '../common/dialect.ts';
import type { Column } from '../schema/types.ts';
import { type Dataset, findDatasetsById } from './datasets.ts';
import { readFollowers } from './lineage.ts';
import { markStale } from './staleness.ts';
import type { Db, Tables } from './tables.ts';

export type Mask = 'null' | 'hash' | 'partial';

/** A column as it was when the share was made. */
export interface GrantedColumn extends Column {
  /** The field id that it began with, which a rename and a change of type keep. */
  identity: number;
}

export interface ShareTerms {
  columns: (GrantedColumn & { mask?: Mask })[];
  /** `table` is what the dataset was called, and `columns` are those that the condition sees. */
  filter?: { where: string; dialect: Dialect; table: string; columns: GrantedColumn[] };
  /** Of the version that the identities are from: all its columns, and the start of its table. */
  names: string[];
  tableStart: number;
  /** The key of its hashes. */
  secret: string;
}

export interface Share {
  id: string;
  owner: Tenant;
  datasetId: string;
  reader: string;
  terms: ShareTerms;
  mirrorIds: string[];
  erasures: number;
  problem?: { version: number; message: string };
  createdAt: number;
}

/** The live ones, oldest first. */
async function read(db: Db, column: 'shares.id' | 'dataset_id', value: string): Promise<Share[]> {
  const rows = await db
    .selectFrom('shares')
    .innerJoin('tenants', 'tenants.id', 'shares.tenant_id')
    .selectAll('shares')
    .select('tenants.name as owner')
    .where(column, '=', value)
    .where('terms', 'is not', null)
    .orderBy('shares.created_at')
    .execute();
  return rows.map((row) => ({
    id: row.id,
    owner: { id: row.tenant_id, name: row.owner },
    datasetId: row.dataset_id,
    reader: row.reader,
    terms: JSON.parse(row.terms ?? ''),
    mirrorIds: JSON.parse(row.mirrors),
    erasures: row.erasures,
    ...(row.problem && { problem: JSON.parse(row.problem) }),
    createdAt: row.created_at,
  }));
}

export async function findShare(db: Db, id: string): Promise<Share | undefined> {
  return (await read(db, 'shares.id', id))[0];
}

export function readShares(db: Db, datasetId: string): Promise<Share[]> {
  return read(db, 'dataset_id', datasetId);
}

/** The same, once no reader can accept one before the transaction ends. */
export async function lockShares(tx: Db, datasetId: string): Promise<Share[]> {
  const live = tx.updateTable('shares').set({ erasures: sql`erasures` }).where('dataset_id', '=', datasetId);
  const { numUpdatedRows } = await live.where('terms', 'is not', null).executeTakeFirst();
  return numUpdatedRows > 0n ? readShares(tx, datasetId) : [];
}

export async function addShare(
  tx: Db,
  share: Pick<Share, 'id' | 'owner' | 'datasetId' | 'reader' | 'terms'>,
): Promise<void> {
  const { id, owner, datasetId, reader, terms } = share;
  const row = { id, tenant_id: owner.id, dataset_id: datasetId, reader, terms: JSON.stringify(terms) };
  await tx
    .insertInto('shares')
    .values({ ...row, mirrors: '[]', erasures: 0, created_at: Date.now() })
    .execute();
}

export async function changeShare(tx: Db, id: string, values: Partial<Tables['shares']>): Promise<void> {
  await tx.updateTable('shares').set(values).where('id', '=', id).execute();
}

/** The id of the share that a dataset mirrors, if it does. */
export function shareIdOf({ head: { origin } }: Pick<Dataset, 'head'>): string | undefined {
  return origin.kind === 'share' ? origin.uri : undefined;
}

/** Nothing until the share has been accepted. */
export async function findReader(
  db: Db,
  { reader, mirrorIds }: Pick<Share, 'reader' | 'mirrorIds'>,
): Promise<Tenant | undefined> {
  if (mirrorIds.length === 0) return undefined;
  return db.selectFrom('tenants').select(['id', 'name']).where('name', '=', reader).executeTakeFirst();
}

/** A share's mirrors, forgotten ones too. No other write of the reader comes between this and the end of the transaction. */
export async function lockMirrors(tx: Db, reader: Tenant, mirrorIds: string[]): Promise<Dataset[]> {
  await tx.updateTable('tenants').set({ revision: sql`revision + 1` }).where('id', '=', reader.id).execute();
  return findDatasetsById(tx, reader.id, mirrorIds);
}

/** A stale mirror is made anew before anything reads it. */
export async function outdateMirrors(tx: Db, share: Pick<Share, 'reader' | 'mirrorIds'>): Promise<void> {
  const reader = await findReader(tx, share);
  for (const { id, stale } of reader ? await lockMirrors(tx, reader, share.mirrorIds) : [])
    if (!stale) await markStale(tx, [id, ...(await readFollowers(tx, id))]);
}

/** A reader's mirrors of datasets that are stale, or whose last refresh failed, or that of one of their sources. */
export async function readOutdatedMirrorIds(db: Db, reader: string): Promise<string[]> {
  const failing = db
    .selectFrom('datasets')
    .select(['id', 'tenant_id'])
    .where('refresh_failed_at', '>', 0)
    .where('live_name', 'is not', null);
  const shares = await db
    .selectFrom('shares')
    .innerJoin('datasets as shared', 'shared.id', 'shares.dataset_id')
    .leftJoin(failing.as('failing'), 'failing.tenant_id', 'shares.tenant_id')
    .select(['shared.id', 'shared.stale', 'mirrors', 'failing.id as failingId'])
    .where('reader', '=', reader)
    .where('terms', 'is not', null)
    .where((eb) => eb('shared.stale', '=', 1).or('failing.id', 'is not', null))
    .execute();
  const affected = new Set<string>();
  for (const id of new Set(shares.flatMap(({ failingId }) => failingId ?? [])))
    for (const follower of [id, ...(await readFollowers(db, id))]) affected.add(follower);
  const outdated = shares.filter(({ id, stale }) => stale === 1 || affected.has(id));
  return [...new Set(outdated.flatMap(({ mirrors }): string[] => JSON.parse(mirrors)))];
}
