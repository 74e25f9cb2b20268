import { join } from 'node:path';
import type { Call } from '../common/call.ts';
import { CisternError } from '../common/errors.ts';
import { newId } from '../common/ids.ts';
import { shorten } from '../common/text.ts';
import type { Db } from '../registry/tables.ts';
import { addTransfer, findUploadKey, removeTransfer } from '../registry/transfers.ts';
import type { Settings } from '../settings/settings.ts';
import { KEYS } from '../store/keys.ts';
import type { Services } from './services.ts';

/** How long a handle outlives its link, for an upload that began late and for settling an ambiguous file. */
const HANDLE_GRACE_MS = 24 * 3_600_000;

export type UploadReply = { upload_handle: string; presigned_url: string; expires_in_seconds: number };

/** A file that has arrived whole. It is remembered at most once. */
export interface Upload {
  paths: string[];
  /** Ends the handle, in the transaction that publishes its rows. Rejects when another call came first. */
  spend(tx: Db): Promise<void>;
  /** Rejects when the handle has ended. */
  checkUnspent(): Promise<void>;
  removeFile(): Promise<void>;
}

export function checkUploadSize({ maxUploadMb }: Settings, sizeBytes: number): void {
  if (sizeBytes <= maxUploadMb * 2 ** 20) return;
  throw new CisternError(
    'limit_exceeded',
    `An upload may be at most ${maxUploadMb} MB.`,
    'Split the file and append the parts, or ask the operator to raise CISTERN_MAX_UPLOAD_MB.',
  );
}

export async function startUpload(services: Services, sizeBytes: number | undefined, call: Call): Promise<UploadReply> {
  const { settings, registry, store } = services;
  checkUploadSize(settings, sizeBytes ?? 0);
  const id = newId();
  // A presigned PUT cannot limit its body, so the key keeps the stated size for when the file is used.
  const key = KEYS.upload(call.tenant.id, sizeBytes === undefined ? id : `${id}.${sizeBytes}`);
  const link = await store.uploadUrl(key, settings.linkSeconds);
  const expiresAt = Date.now() + settings.linkSeconds * 1000 + HANDLE_GRACE_MS;
  return registry.commit(call, async (tx) => {
    await addTransfer(tx, call.tenant.id, { id, kind: 'upload', key, datasetIds: [], expiresAt });
    return { upload_handle: id, presigned_url: link, expires_in_seconds: settings.linkSeconds };
  });
}

export async function openUpload(services: Services, handle: string, call: Call): Promise<Upload> {
  const { settings, registry, store, workers } = services;
  const findKey = async (): Promise<string> => {
    const found = /^\w+$/.test(handle) ? await findUploadKey(registry.db, call.tenant.id, handle) : undefined;
    if (found === undefined) throw noSuchUpload(handle);
    return found;
  };
  const key = await findKey();
  const path = await store.currentPath(key, {
    path: join(await workers.stagingFolder(call), 'upload'),
    admit: (sizeBytes) => {
      checkUploadSize(settings, sizeBytes);
      checkStatedSize(key, sizeBytes);
    },
    signal: call.signal,
  });
  if (path === undefined) {
    throw new CisternError(
      'not_found',
      'No whole file has arrived for this handle yet.',
      'PUT the file to the presigned_url from start_large_upload, then call again.',
    );
  }
  return {
    paths: [path],
    spend: async (tx) => {
      if (!(await removeTransfer(tx, handle))) throw noSuchUpload(handle);
    },
    checkUnspent: async () => void (await findKey()),
    removeFile: () => store.remove([key]),
  };
}

function checkStatedSize(key: string, sizeBytes: number): void {
  const stated = /\.(\d+)$/.exec(key)?.[1];
  if (stated === undefined || sizeBytes <= Number(stated)) return;
  throw new CisternError(
    'limit_exceeded',
    `The uploaded file has ${sizeBytes} bytes, but start_large_upload was told ${stated}.`,
    'PUT the intended file to the same link, or start a new upload with the right size_bytes.',
  );
}

function noSuchUpload(handle: string): CisternError {
  return new CisternError(
    'not_found',
    `There is no upload "${shorten(handle, 60)}". A handle ends when its file has been remembered, or when it expires.`,
    'Call start_large_upload for a new one.',
  );
}
