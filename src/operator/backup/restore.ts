import { join } from 'node:path';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import type { Services } from '../../datasets/services.ts';
import { claimFolder } from '../../folder/ownership.ts';
import { type CatalogEntry, pointTable } from '../../registry/iceberg-catalog.ts';
import { readMeta, writeMeta } from '../../registry/meta.ts';
import { Registry } from '../../registry/registry.ts';
import { sqliteBackend } from '../../registry/sqlite/backend.ts';
import type { Db } from '../../registry/tables.ts';
import type { Settings } from '../../settings/settings.ts';
import { importTable } from '../../tiers/store/transfer.ts';
import { type CopyReport, copyInstall, type Install, type Progress } from '../migrate/copy.ts';
import { copyTierMarks } from '../migrate/tiers.ts';
import { operate } from '../open.ts';
import { restoreAudit } from './audit.ts';
import { Blobs } from './blobs.ts';
import { damaged } from './format.ts';
import { isEmpty, SNAPSHOT_TABLES } from './snapshot.ts';
import { type Verified, withVerified } from './verify.ts';

export type RestoreReport = CopyReport & { id: string; created_at: string; tier_rows: number };

const BATCH_ROWS = 200;

/** Fills the empty install that the settings name from a backup. After an interruption it goes on where it stopped. */
export function restoreBackup(
  settings: Settings,
  id: string | undefined,
  progress: Progress,
  signal: AbortSignal,
): Promise<RestoreReport> {
  return withVerified(settings, id, progress, signal, async (backup) => {
    const claim = await claimFolder(settings.dataDir);
    if (!claim) {
      throw new CisternError(
        'conflict',
        'A Cistern process is using the data folder.',
        'Stop it, then run this again.',
      );
    }
    return operate(settings, signal, (target, call) => restore(backup, target, progress, call)).finally(claim.release);
  });
}

async function restore(backup: Verified, target: Services, progress: Progress, call: Call): Promise<RestoreReport> {
  const { archive, manifest, entries } = backup;
  const { db } = target.registry;
  await begin(db, manifest.id);
  const staging = await target.workers.stagingFolder(call);
  const blobs = new Blobs(archive, manifest.install_id, staging, call.signal);
  // The rows go into a registry of their own, so that a restore is a migration from there.
  const source = await Registry.open(sqliteBackend(join(staging, 'registry.sqlite')));
  call.defer(() => source.close());
  await source.db.transaction().execute((tx) => loadRows(tx, backup, blobs));

  const copied = await copyInstall({ db: source.db, store: storeOf(backup, blobs) }, target, progress, call);
  // A tenant that the target knew by name keeps the id that it has there.
  const twins = new Map<string, string>();
  for (const tenant of await source.db.selectFrom('tenants').selectAll().execute()) {
    const { id } = await target.registry.tenant(tenant.name);
    twins.set(tenant.id, id);
    await copyTierMarks(source.db, tenant.id, db, id);
  }
  let tierRows = 0;
  for (const entry of entries) {
    if (entry.kind === 'rows' && entry.table === 'audit') {
      await blobs.readLines(entry, BATCH_ROWS, (rows) => restoreAudit(db, rows, twins));
    }
    if (entry.kind !== 'tier') continue;
    const tenant = { id: twins.get(entry.tenant_id) ?? entry.tenant_id };
    tierRows += await blobs.withSpare(async (path) => {
      await blobs.extract(entry, path);
      return importTable(target.tiers, { tenant, table: entry.table, path }, call.signal);
    });
  }
  await db.deleteFrom('meta').where('name', '=', 'restoring').execute();
  return { id: manifest.id, created_at: manifest.created_at, ...copied, tier_rows: tierRows };
}

/** The mark tells what an interrupted restore left from data that must not be mixed with a backup. */
async function begin(db: Db, id: string): Promise<void> {
  const unfinished = await readMeta(db, 'restoring');
  if (unfinished === id) return;
  if (await isEmpty(db)) return writeMeta(db, 'restoring', id);
  throw new CisternError(
    'conflict',
    `The install holds ${unfinished ? `part of the backup ${unfinished}` : 'data'}, so nothing was restored.`,
    `${unfinished ? 'Name that backup to finish it, or use' : 'Use'} a new data folder, or a new store and registry.`,
  );
}

async function loadRows(tx: Db, { entries }: Verified, blobs: Blobs): Promise<void> {
  for (const entry of entries.filter((entry) => entry.kind === 'rows')) {
    const table = SNAPSHOT_TABLES.find((name) => name === entry.table);
    if (table) {
      const insert = tx.insertInto(table);
      await blobs.readLines(entry, BATCH_ROWS, (rows) => insert.values(rows as never).execute());
    } else if (entry.table === 'reference_tables') {
      await blobs.readLines(entry, BATCH_ROWS, async (rows) => {
        for (const row of rows as CatalogEntry[]) await pointTable(tx, row, row.location);
      });
    }
  }
}

function storeOf({ manifest, entries }: Verified, blobs: Blobs): Install['store'] {
  const files = new Map(entries.flatMap((entry) => (entry.kind === 'file' ? [[entry.key, entry] as const] : [])));
  return {
    uri: (key) => manifest.store_root + key,
    async *list(prefix) {
      for (const { key, size_bytes: sizeBytes, modified_at: modifiedAt = 0 } of files.values()) {
        if (key.startsWith(prefix)) yield { key, sizeBytes, modifiedAt };
      }
    },
    async copyTo(key, path) {
      const file = files.get(key);
      if (!file) throw damaged(key, 'is not in its index');
      await blobs.extract(file, path);
    },
  };
}
