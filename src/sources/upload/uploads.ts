import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { newId } from '../../common/ids.ts';
import { shorten } from '../../common/text.ts';
import type { Db } from '../../registry/tables.ts';
import { addTransfer, findUploadKey } from '../../registry/transfers.ts';
import type { Settings } from '../../settings/settings.ts';
import { KEYS } from '../../store/keys.ts';
import { HANDLE_GRACE_MS, sizesOf, uploadName } from '../../store/upload-keys.ts';
import type { SourceContext } from '../context.ts';
import { choosePartBytes, partsOf } from './parts.ts';

/** Where the page for a person's browser is served. */
const UPLOAD_PAGE_PATH = '/upload/';

export type UploadReply = {
  upload_handle: string;
  presigned_url: string;
  browser_url: string;
  expires_in_seconds: number;
  part_size_bytes?: number;
  part_urls?: string[];
  how?: string;
};

export function checkUploadSize({ maxUploadMb }: Settings, sizeBytes: number): void {
  if (sizeBytes <= maxUploadMb * 2 ** 20) return;
  throw new CisternError(
    'limit_exceeded',
    `An upload may be at most ${maxUploadMb} MB.`,
    'Split the file and append the parts, or ask the operator to raise CISTERN_MAX_UPLOAD_MB.',
  );
}

export async function startUpload(
  context: SourceContext,
  { name: fileName, size_bytes: sizeBytes }: { name: string; size_bytes?: number },
  call: Call,
): Promise<UploadReply> {
  const { settings, registry, links, storage } = context;
  checkUploadSize(settings, sizeBytes ?? 0);
  const id = newId();
  const keyFor = (partBytes?: number): string =>
    KEYS.upload(call.tenant.id, uploadName(id, { statedBytes: sizeBytes, partBytes }));
  const seconds = await context.store.linkLife(settings.linkSeconds);
  const linkTo = (key: string): Promise<string> => context.store.uploadUrl(key, seconds);
  const inParts = sizeBytes !== undefined && sizeBytes > settings.uploadPartMb * 2 ** 20;
  const partBytes = inParts ? choosePartBytes(settings, sizeBytes, (await linkTo(keyFor())).length) : undefined;
  const key = keyFor(partBytes);
  const reply: UploadReply = {
    upload_handle: id,
    presigned_url: await linkTo(key),
    browser_url: links.sign('PUT', uploadPagePath(call.tenant.id, id), settings.linkSeconds),
    expires_in_seconds: seconds,
    ...(inParts && {
      part_size_bytes: partBytes,
      part_urls: await Promise.all(partsOf(key).map((part) => linkTo(part.key))),
      how: 'Cut the file into parts of part_size_bytes, and PUT each to its link in part_urls, instead of presigned_url.',
    }),
  };
  const expiresAt = Date.now() + settings.linkSeconds * 1000 + HANDLE_GRACE_MS;
  const record = async (tx: Db): Promise<UploadReply> => {
    await storage.check(tx, call, { bytes: sizeBytes ?? 1 });
    await addTransfer(tx, call.tenant.id, {
      id,
      kind: 'upload',
      key,
      datasetIds: [],
      details: { fileName },
      expiresAt,
    });
    return reply;
  };
  return storage.admit(call, () => registry.commit(call, record));
}

export function uploadPagePath(tenantId: string, handle: string): string {
  return `${UPLOAD_PAGE_PATH}${tenantId}/${handle}`;
}

/** The store key of an upload whose handle has not ended. */
export async function liveUploadKey({ registry }: SourceContext, tenantId: string, handle: string): Promise<string> {
  const key = /^\w+$/.test(handle) ? await findUploadKey(registry.db, tenantId, handle) : undefined;
  if (key === undefined) throw noSuchUpload(handle);
  return key;
}

export function checkStatedSize(key: string, sizeBytes: number): void {
  const stated = sizesOf(key).statedBytes;
  if (stated === undefined || sizeBytes <= stated) return;
  throw new CisternError(
    'limit_exceeded',
    `The uploaded file has ${sizeBytes} bytes, but start_large_upload was told ${stated}.`,
    'PUT the intended file to the same link, or start a new upload with the right size_bytes.',
  );
}

export function noSuchUpload(handle: string): CisternError {
  return new CisternError(
    'not_found',
    `There is no upload "${shorten(handle, 60)}". A handle ends when its file has been remembered or does not fit the tenant's storage limit, or when it expires.`,
    'Call start_large_upload for a new one.',
  );
}
