import type { TierTable } from '../../clickhouse/tables.ts';
import type { TableFile } from '../../clickhouse/transfer.ts';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { newId } from '../../common/ids.ts';
import { VERSION } from '../../common/version.ts';
import { isLeaseLive } from '../../registry/leases.ts';
import { settleMeta, stampMeta } from '../../registry/meta.ts';
import type { OperatorContext } from '../context.ts';
import { auditRecords } from '../migrate/audit.ts';
import type { CopyProgress } from '../migrate/files.ts';
import { type Archive, openArchive } from './archive.ts';
import { Blobs } from './blobs.ts';
import { captureFiles } from './files.ts';
import { type BackupManifest, type Entry, FORMATS } from './format.ts';
import { noteBackups } from './known.ts';
import { listBackups, newBackupId, ofInstall, writeManifest } from './manifests.ts';
import { prune } from './prune.ts';
import { isEmpty } from './registry-copy.ts';
import { takeTurn } from './turn.ts';

export type BackupReport = BackupManifest & {
  new_objects: number;
  new_bytes: number;
  pruned: string[];
  warnings: string[];
};

export interface BackupOptions {
  /** Writes a tier table to a file. Only the data folder's owner can open embedded ClickHouse. */
  exportTier(file: TableFile, signal: AbortSignal): Promise<void>;
  progress?: CopyProgress;
}

const SILENT: CopyProgress = { start: () => {}, advance: () => {} };

/** Takes a backup, and prunes. The lease of `call` keeps the sweep from the files. */
export async function backUp(context: OperatorContext, options: BackupOptions, call: Call): Promise<BackupReport> {
  const archive = await openArchive(context.settings, { add: call.defer });
  if (await takeTurn(context, call)) return take(context, archive, options, call);
  const hint = 'Wait for it. If its process was killed, the next can start within a minute.';
  throw new CisternError('conflict', 'Another backup of this install is running.', hint);
}

/** The same, unless the install has a backup younger than `hours`, is taking one, or has nothing to keep. */
export async function backUpIfDue(
  context: OperatorContext,
  options: BackupOptions,
  hours: number,
  call: Call,
): Promise<BackupReport | undefined> {
  const { db } = context.registry;
  const archive = await openArchive(context.settings, { add: call.defer });
  const isDue = async (): Promise<boolean> => {
    const [latest] = ofInstall(await listBackups(archive), await installIdOf(context));
    if (latest) return Date.now() - Date.parse(latest.created_at) >= hours * 3_600_000;
    // The empty install that awaits a restore must not supply the newest backup.
    return !(await isEmpty(db));
  };
  // Asked again, because another replica may have finished one in between.
  const goes = (await isDue()) && (await takeTurn(context, call)) && (await isDue());
  return goes ? take(context, archive, options, call) : undefined;
}

function installIdOf({ registry }: OperatorContext): Promise<string> {
  return settleMeta(registry.db, 'install_id', newId());
}

async function take(
  context: OperatorContext,
  archive: Archive,
  options: BackupOptions,
  call: Call,
): Promise<BackupReport> {
  const { registry, store, workers, settings } = context;
  const { signal } = call;
  const installId = await installIdOf(context);
  const blobs = new Blobs(archive, installId, await workers.stagingFolder(call), signal);
  const [previous] = ofInstall(await listBackups(archive), installId);
  const earlier = await blobs.survey(previous);

  const { rows: copy, files, readAt } = await captureFiles(context, blobs, earlier, options.progress ?? SILENT, signal);
  const entries: Entry[] = [...files];
  for (const [table, rows] of Object.entries({ ...copy, audit: auditRecords(registry.db) })) {
    entries.push({ kind: 'rows', table, ...(await blobs.putLines(rows)) });
  }
  // After the registry, so that the rows of every write with a receipt are there.
  for (const { tenant_id: id, name } of copy.tier_tables) {
    const table = name as TierTable;
    const blob = await blobs.withSpare(async (path) => {
      await options.exportTier({ tenant: { id }, table, path }, signal);
      return blobs.putFile(path);
    });
    entries.push({ kind: 'tier', tenant_id: id, table, ...blob });
  }

  const manifest: BackupManifest = {
    id: newBackupId(readAt),
    created_at: readAt.toISOString(),
    cistern_version: VERSION,
    formats: FORMATS,
    install_id: installId,
    store_root: store.uri(''),
    tenants: copy.tenants.length,
    datasets: copy.datasets.length,
    reference_tables: copy.reference_tables.length,
    files: files.length,
    tier_tables: copy.tier_tables.length,
    stored_bytes: entries.reduce((sum, entry) => sum + entry.stored_bytes, 0),
    index: await blobs.putLines(entries),
  };
  if (!(await isLeaseLive(registry.db, call.leaseId))) {
    // Another process may have taken the turn, and pruned these files.
    throw new CisternError('unavailable', 'The backup was out of touch with the registry for too long.', 'Try again.');
  }
  await blobs.withSpare((spare) => writeManifest(archive, manifest, spare, signal));
  await stampMeta(registry.db, 'backup_at');
  // Before pruning too, which may fail.
  await noteBackups(context, archive);
  const pruning = await prune(archive, blobs, { installId, newest: manifest.id, keep: settings.backupKeep });
  if (pruning.pruned.length > 0) await noteBackups(context, archive);
  return { ...manifest, ...blobs.added, ...pruning };
}
