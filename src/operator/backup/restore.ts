import { join } from 'node:path';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { claimFolder } from '../../folder/ownership.ts';
import { NO_TENANT, recordArrival } from '../../registry/arrivals.ts';
import { type CatalogEntry, pointTable } from '../../registry/iceberg-catalog.ts';
import { Registry } from '../../registry/registry.ts';
import { sqliteBackend } from '../../registry/sqlite/backend.ts';
import type { Db } from '../../registry/tables.ts';
import type { Settings } from '../../settings/settings.ts';
import type { OperatorContext } from '../context.ts';
import { type CopyReport, copyInstall } from '../migrate/copy.ts';
import type { CopyProgress, Install } from '../migrate/files.ts';
import { refuseForeignTiers } from '../migrate/foreign-tiers.ts';
import type { TierFiles } from '../migrate/tiers.ts';
import { operate } from '../open.ts';
import { BEGUN_ITEM, begin } from './begin.ts';
import { Blobs } from './blobs.ts';
import { damaged } from './format.ts';
import { noteBackups } from './known.ts';
import { BACKED_UP } from './registry-copy.ts';
import { type Verified, withVerified } from './verify.ts';

export type RestoreReport = CopyReport & { id: string; created_at: string };

const BATCH_ROWS = 200;

/** Fills the empty install that the settings name from a backup. After an interruption it goes on where it stopped. */
export function restoreBackup(
  settings: Settings,
  id: string | undefined,
  progress: CopyProgress,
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
    const fill = async (): Promise<RestoreReport> => {
      // Tiers beside a SQLite registry are that registry's own.
      if (settings.clickhouseUrl || settings.registryUrl) {
        await refuseForeignTiers(
          settings,
          signal,
          ({ owner, tenants }, own) => !owner || owner !== own || tenants.length > 0,
        );
      }
      return operate(settings, signal, (target, call) => restore(backup, target, progress, call));
    };
    return fill().finally(claim.release);
  });
}

async function restore(
  backup: Verified,
  target: OperatorContext,
  progress: CopyProgress,
  call: Call,
): Promise<RestoreReport> {
  const { archive, manifest } = backup;
  const { db } = target.registry;
  await begin(db, manifest);
  const staging = await target.workers.stagingFolder(call);
  const blobs = new Blobs(archive, manifest.install_id, staging, call.signal);
  // The rows go into a registry of their own, so that a restore is a migration from there.
  const source = await Registry.open(sqliteBackend(join(staging, 'registry.sqlite')), {
    format: manifest.formats.registry,
    load: (tx) => loadRows(tx, backup, blobs),
  });
  call.defer(() => source.close());

  const install = { id: manifest.install_id, db: source.db, store: storeOf(backup, blobs) };
  const copied = await copyInstall({ ...install, ...tierFiles(backup, blobs) }, target, progress, call);
  await keepArrivals(source.db, target);
  await noteBackups(target, archive);
  await db.deleteFrom('meta').where('name', '=', 'restoring').execute();
  return { id: manifest.id, created_at: manifest.created_at, ...copied };
}

/** What was erased after a migration stays so, should the folder be migrated again to the restored install. */
async function keepArrivals(source: Db, { registry }: OperatorContext): Promise<void> {
  const rows = source.selectFrom('arrivals').leftJoin('tenants', 'tenants.id', 'tenant_id');
  for (const { name, item, mark } of await rows
    .select(['name', 'item', 'mark'])
    .where('item', '<>', BEGUN_ITEM)
    .execute()) {
    // A tenant that the target knew by name keeps the id that it has there.
    await recordArrival(registry.db, name === null ? NO_TENANT : (await registry.tenant(name)).id, item, mark);
  }
}

async function loadRows(tx: Db, { entries }: Verified, blobs: Blobs): Promise<void> {
  for (const entry of entries.filter((entry) => entry.kind === 'rows')) {
    const table = BACKED_UP.find((name) => name === entry.table);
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

function tierFiles({ entries }: Verified, blobs: Blobs): TierFiles {
  const tables = new Map(
    entries.flatMap((entry) => (entry.kind === 'tier' ? [[`${entry.tenant_id} ${entry.table}`, entry] as const] : [])),
  );
  return {
    async writeTier({ tenant, table, path }) {
      const entry = tables.get(`${tenant.id} ${table}`);
      if (entry) await blobs.extract(entry, path);
      return entry !== undefined;
    },
  };
}
