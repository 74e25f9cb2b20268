import { join } from 'node:path';
import pMap from 'p-map';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { newId } from '../../common/ids.ts';
import { writeMetadata } from '../../datasets/metadata.ts';
import { rehome } from '../../datasets/reference/rehome.ts';
import { canBeShared, fullName } from '../../datasets/reference/schemas.ts';
import type { Services } from '../../datasets/services.ts';
import { toFile } from '../../registry/files.ts';
import {
  type CatalogEntry,
  dropTable,
  identOf,
  pointTable,
  readOperatorTables,
} from '../../registry/iceberg-catalog.ts';
import { readRecord, writeRecord } from '../../registry/records.ts';
import { type Db, inBatches, type Tables } from '../../registry/tables.ts';
import { toVersion, type Version } from '../../registry/versions.ts';
import { KEYS } from '../../store/keys.ts';
import type { Store } from '../../store/store.ts';
import { planCopy, type TenantPlan } from './plan.ts';

const PARALLEL_FILES = 4;

/** An install that is only read. */
export interface Install {
  db: Db;
  store: Pick<Store, 'list' | 'uri'> & { copyTo(key: string, path: string): Promise<void> };
}

export interface Progress {
  start(totalBytes: number): void;
  advance(bytes: number, label: string): void;
}

export interface CopyReport {
  tenants: number;
  datasets: number;
  already_copied: number;
  reference_tables: number;
  warnings: string[];
}

interface Copy {
  source: Install;
  target: Services;
  progress: Progress;
  call: Call;
  staging: string;
}

interface FileMove {
  from: string;
  to: string;
  sizeBytes: number;
}

/** Copies every tenant's datasets, with their versions and lineage. Each arrives in one transaction, after its files. */
export async function copyInstall(
  source: Install,
  target: Services,
  progress: Progress,
  call: Call,
): Promise<CopyReport> {
  // Files of an earlier, interrupted run are used again.
  call.defer(await target.lease.holdEverything());
  const plans = await planCopy(source.db, target.registry.db);
  const shared: FileMove[] = [];
  for await (const { key, sizeBytes } of source.store.list(KEYS.reference))
    shared.push({ from: key, to: key, sizeBytes });
  progress.start(shared.reduce((sum, file) => sum + file.sizeBytes, await plannedBytes(source.db, plans)));

  const copy = { source, target, progress, call, staging: await target.workers.stagingFolder(call) };
  for (const plan of plans) await copyTenant(copy, plan);
  await copyFiles(copy, shared, 'reference tables');
  return {
    tenants: plans.length,
    datasets: plans.reduce((sum, { datasets }) => sum + datasets.length, 0),
    already_copied: plans.reduce((sum, { done }) => sum + done, 0),
    ...(await copyReferenceNames(copy)),
  };
}

async function copyReferenceNames({
  source,
  target,
  call,
}: Copy): Promise<Pick<CopyReport, 'reference_tables' | 'warnings'>> {
  const root = source.store.uri('');
  const present = new Set((await readOperatorTables(target.registry.db)).map(fullName));
  const moving: CatalogEntry[] = [];
  const warnings: string[] = [];
  for (const entry of (await readOperatorTables(source.db)).filter(({ namespace }) => canBeShared(namespace))) {
    const name = fullName(entry);
    if (present.has(name)) warnings.push(`The target has a reference table "${name}" already, which is kept.`);
    else if (entry.location.startsWith(root)) moving.push(entry);
    else warnings.push(`The table "${name}" lies outside the store, and was not copied.`);
  }
  const left = await rehome(target, moving, root, call);
  return { reference_tables: moving.length - left.length, warnings: [...warnings, ...left] };
}

async function plannedBytes(db: Db, plans: TenantPlan[]): Promise<number> {
  let bytes = 0;
  for (const ids of inBatches(plans.flatMap(({ datasets }) => datasets.map(({ id }) => id)))) {
    const files = db.selectFrom('data_files').select(['store_key', 'size_bytes']).distinct();
    for (const file of await files.where('dataset_id', 'in', ids).execute()) bytes += file.size_bytes;
  }
  return bytes;
}

async function copyTenant(copy: Copy, { source: row, id, isNew, datasets }: TenantPlan): Promise<void> {
  const { registry } = copy.target;
  if (isNew) await registry.db.insertInto('tenants').values(row).execute();
  const call = { ...copy.call, tenant: { id, name: row.name } };
  for (const dataset of datasets) await copyDataset({ ...copy, call }, dataset);

  // So that a retry of a write from before the move still writes nothing twice.
  const receipts = await copy.source.db.selectFrom('receipts').selectAll().where('tenant_id', '=', row.id).execute();
  await registry.write(call, async (tx) => {
    const held = await tx.selectFrom('receipts').select('key_hash').where('tenant_id', '=', id).execute();
    const used = new Set(held.map(({ key_hash: key }) => key));
    const rows = receipts.flatMap((receipt) => (used.has(receipt.key_hash) ? [] : { ...receipt, tenant_id: id }));
    for (const batch of inBatches(rows, 50)) await tx.insertInto('receipts').values(batch).execute();
  });
}

async function copyDataset(copy: Copy, row: Tables['datasets']): Promise<void> {
  const { source, target, call } = copy;
  const tenantId = call.tenant.id;
  const record = await readRecord(source.db, row);
  const rekey = (key: string): string => key.replace(KEYS.tenant(row.tenant_id), KEYS.tenant(tenantId));
  const sizes = new Map(record.files.map((file) => [file.store_key, file.size_bytes]));
  const moves = [...sizes].map(([from, sizeBytes]) => ({ from, to: rekey(from), sizeBytes }));
  await copyFiles(copy, moves, `${call.tenant.name}/${row.name}`);

  const files = record.files.map((file) => ({ ...file, store_key: rekey(file.store_key) }));
  const history: Version[] = [];
  for (const version of record.versions) {
    const held = files.filter((file) => file.first_version <= version.version && version.version <= file.last_version);
    const written = await writeMetadata(target, tenantId, toVersion(version), held.map(toFile), history);
    version.metadata_key = written.metadataKey;
    history.push(written);
  }
  await target.registry.write(call, async (tx) => {
    const earlier = await tx.selectFrom('datasets').select('live_name').where('id', '=', row.id).executeTakeFirst();
    if (earlier?.live_name) await dropTable(tx, identOf(tenantId, earlier.live_name));
    await writeRecord(tx, { ...record, dataset: { ...row, tenant_id: tenantId }, files });
    const head = history.at(-1);
    if (head && row.live_name)
      await pointTable(tx, identOf(tenantId, row.live_name), target.store.uri(head.metadataKey));
  });
}

/** An object is whole or absent, so one of the right size is from an earlier run. */
async function copyFiles(
  { source, target, progress, call, staging }: Copy,
  files: FileMove[],
  label: string,
): Promise<void> {
  const copyOne = async ({ from, to, sizeBytes }: FileMove): Promise<void> => {
    if ((await target.store.size(to)) !== sizeBytes) {
      const duplicate = join(staging, newId());
      await source.store.copyTo(from, duplicate).catch((cause: unknown) => {
        call.signal.throwIfAborted();
        const hint = 'Check the source, and the room in the data folder. Then run this again.';
        throw new CisternError('unavailable', `Cannot copy ${from}, a file of ${label}.`, hint, { cause });
      });
      await target.store.putFile(to, duplicate, call.signal);
    }
    progress.advance(sizeBytes, label);
  };
  await pMap(files, copyOne, { concurrency: PARALLEL_FILES, signal: call.signal });
}
