/**
 * Embedded ClickHouse opens in one process only, so a command asks the data folder's owner for its rows. They pass
 * through a folder with a random name that the command makes there. So only who can write to the data folder can ask,
 * and no row travels over HTTP.
 */

import { existsSync } from 'node:fs';
import { mkdir, realpath, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { Clickhouse } from '../../clickhouse/clickhouse.ts';
import { TIER_TABLES } from '../../clickhouse/tables.ts';
import { exportTable, type TableFile } from '../../clickhouse/transfer.ts';
import type { Call } from '../../common/call.ts';
import { CisternError, type ErrorBody } from '../../common/errors.ts';
import { newId } from '../../common/ids.ts';
import { folderLayout } from '../../folder/layout.ts';
import { claimFolder, findOwner } from '../../folder/ownership.ts';
import { HANDOVER_PATH } from '../../http/backups.ts';
import type { OperatorContext } from '../context.ts';
import type { BackupOptions } from './take.ts';

type ExportTier = BackupOptions['exportTier'];

const OWNER_WAIT_MS = 30_000;
const ROWS_FILE = 'rows';
const ID = z.string().regex(/^[\da-f]{24}$/);
const REQUEST = z.object({ folder: ID, tenant_id: ID, table: z.enum(TIER_TABLES) });

function handoverFolder(dataDir: string, id: string): string {
  return folderLayout(dataDir, `handover-${id}`).work;
}

/** The owner's side. */
export async function handOver(
  { settings, clickhouse }: OperatorContext,
  request: unknown,
  signal: AbortSignal,
): Promise<void> {
  const { data } = REQUEST.safeParse(request);
  if (!data || !existsSync(handoverFolder(settings.dataDir, data.folder))) {
    throw new CisternError('not_found', 'There is no such handover.', 'Only `cistern backup` uses this route.');
  }
  const path = join(handoverFolder(settings.dataDir, data.folder), ROWS_FILE);
  await exportTable(clickhouse, { tenant: { id: data.tenant_id }, table: data.table, path }, signal);
}

/** The command's side. With no owner, it holds the folder from the first table until the call ends. */
export function exportAsGuest(context: OperatorContext, call: Call): ExportTier {
  const { settings } = context;
  if (settings.clickhouseUrl) return (file, signal) => exportTable(context.clickhouse, file, signal);
  let reached: Promise<ExportTier> | undefined;
  return async (file, signal) => {
    reached ??= reachEngine(context, call);
    return (await reached)(file, signal);
  };
}

async function reachEngine({ settings }: OperatorContext, call: Call): Promise<ExportTier> {
  const dataDir = await realpath(settings.dataDir);
  for (const deadline = Date.now() + OWNER_WAIT_MS; Date.now() < deadline; await sleep(200)) {
    call.signal.throwIfAborted();
    const owner = await findOwner(dataDir);
    if (owner) return (file, signal) => askOwner(owner.url, dataDir, file, signal);
    const claim = await claimFolder(dataDir);
    if (!claim) continue;
    call.defer(claim.release);
    const clickhouse = new Clickhouse(settings, folderLayout(dataDir).tiers);
    call.defer(() => clickhouse.close());
    if (await clickhouse.inUse()) return (file, signal) => exportTable(clickhouse, file, signal);
    const message = 'The registry names tier tables, but this data folder has none, so no backup was made.';
    throw new CisternError(
      'not_found',
      message,
      "Give the command the server's CISTERN_CLICKHOUSE_URL or data folder.",
    );
  }
  throw new CisternError('conflict', 'A process holds the data folder, and does not serve.', 'Try again when it ends.');
}

async function askOwner(url: string, dataDir: string, file: TableFile, signal: AbortSignal): Promise<void> {
  const { request } = await import('undici');
  const id = newId();
  const folder = handoverFolder(dataDir, id);
  await mkdir(folder, { mode: 0o700 });
  try {
    const { statusCode, body } = await request(url + HANDOVER_PATH, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ folder: id, tenant_id: file.tenant.id, table: file.table }),
      headersTimeout: 0,
      signal,
    }).catch((cause: unknown) => {
      signal.throwIfAborted();
      throw new CisternError('unavailable', 'The server stopped during the backup.', 'Try again.', { cause });
    });
    const reply = await body.json();
    if (statusCode !== 200) throw CisternError.fromJSON(reply as ErrorBody);
    await rename(join(folder, ROWS_FILE), file.path);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
