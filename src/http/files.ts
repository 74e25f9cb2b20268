import { createWriteStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { send } from '@fastify/send';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { forTenant } from '../catalog/perform.ts';
import type { Call } from '../common/call.ts';
import { CisternError, codeOf } from '../common/errors.ts';
import { newId } from '../common/ids.ts';
import { folderLayout } from '../folder/layout.ts';
import { mediaTypeOf } from '../formats/export-formats.ts';
import type { Services } from '../services.ts';
import { checkUploadSize, liveUploadKey } from '../sources/upload/uploads.ts';
import { dispositionOf } from '../store/disposition.ts';
import { explainFullDisk } from '../store/full-disk.ts';
import { FILES_PATH, type LinkQuery } from '../store/links.ts';
import { ANONYMOUS, type HttpContext } from './context.ts';

interface FileRoute {
  Params: { '*': string };
  Querystring: LinkQuery;
}

/** The folder store's signed links. Bytes are streamed both ways. */
export function addFileRoutes(app: FastifyInstance, { services }: HttpContext): void {
  const { links, store, settings } = services;
  if (settings.storeUrl) return;
  const signedKey = (method: string, { params, query }: FastifyRequest<FileRoute>): string => {
    links.verify(method, FILES_PATH + params['*'], query);
    return params['*'];
  };

  app.get<FileRoute>(`${FILES_PATH}*`, ANONYMOUS, async (request, reply) => {
    const key = signedKey('GET', request);
    const file = await send(request.raw, key, { root: store.localFolder(''), contentType: false, cacheControl: false });
    if (file.statusCode === 404) throw new CisternError('not_found', 'This file has been removed.', 'Export it again.');
    return reply
      .status(file.statusCode)
      .headers(file.headers)
      .type(mediaTypeOf(key))
      .header('content-disposition', dispositionOf(key))
      .header('cache-control', 'private, no-store')
      .header('x-content-type-options', 'nosniff')
      .send(file.stream);
  });

  app.register(async (raw) => {
    takeBodiesRaw(raw);
    raw.put<FileRoute>(`${FILES_PATH}*`, ANONYMOUS, async (request) => {
      const key = signedKey('PUT', request);
      const [, tenantId = '', handle = ''] = /^tenants\/(\w+)\/uploads\/(\w+)/.exec(key) ?? [];
      return receiveUpload(services, request.raw, key, () => liveUploadKey(services, tenantId, handle));
    });
  });
}

/** Stores a body as an upload, or as a part of one. `checkLive` rejects once the handle has ended. */
export async function receiveUpload(
  services: Services,
  body: IncomingMessage,
  key: string,
  checkLive: () => Promise<unknown>,
): Promise<{ size_bytes: number }> {
  const { settings, registry, disk, store, storage, tierTurns } = services;
  await checkLive();
  disk.checkRoom();
  const tenants = registry.db.selectFrom('tenants').select(['id', 'name']);
  const tenant = await tenants.where('id', '=', key.split('/')[1] ?? '').executeTakeFirstOrThrow();
  const asTenant = (work: (call: Call) => Promise<void>): Promise<void> =>
    forTenant(services, tenant, new AbortController().signal, work);
  const expect = (call: Call, sizeBytes: number): Promise<void> =>
    storage.expect(call, { arriving: { key, sizeBytes } });
  const statedBytes = Number(body.headers['content-length'] ?? 0);
  checkUploadSize(settings, statedBytes);
  await asTenant((call) => expect(call, statedBytes));
  const path = join(folderLayout(settings.dataDir).incoming, newId());
  try {
    const sizeBytes = await receiveFile(services, body, path);
    const put = (): Promise<void> => store.putFile(key, path);
    // One at a time, or two files that each fit alone would both be kept.
    const putIfRoom = (call: Call): Promise<void> =>
      tierTurns.take(call, ['uploads'], () => expect(call, sizeBytes).then(put));
    await (storage.limited ? asTenant(putIfRoom) : put());
    await checkLive().catch(async (error: unknown) => {
      // The handle ended while the bytes came, and nothing else would ever remove them.
      if (codeOf(error) === 'not_found') await store.remove([key]);
      throw error;
    });
    return { size_bytes: sizeBytes };
  } finally {
    await rm(path, { force: true });
  }
}

/** Clients label a file as anything, or as nothing, and its bytes are all that counts. */
export function takeBodiesRaw(app: FastifyInstance): void {
  app.removeAllContentTypeParsers();
  app.addHook('onRequest', async ({ raw }) => {
    raw.headers['content-type'] = 'application/octet-stream';
  });
  app.addContentTypeParser('application/octet-stream', async () => undefined);
}

/** The connection must outlive a refusal, to carry it, and takes no next request until the rest has been read. */
export async function* chunksOf(body: IncomingMessage): AsyncGenerator<Buffer> {
  try {
    yield* body.iterator({ destroyOnReturn: false });
  } finally {
    body.resume();
  }
}

/** Rejects when the body breaks off or passes the upload limit. */
async function receiveFile({ settings }: Services, body: IncomingMessage, path: string): Promise<number> {
  let sizeBytes = 0;
  async function* counted(): AsyncIterable<Buffer> {
    for await (const chunk of chunksOf(body)) {
      sizeBytes += chunk.length;
      checkUploadSize(settings, sizeBytes);
      // The size so far is then refused, so the rest need not be stored.
      if (sizeBytes > (settings.tenantStorageMb ?? Infinity) * 2 ** 20) return;
      yield chunk;
    }
  }
  await pipeline(counted, createWriteStream(path, { highWaterMark: 2 ** 20 })).catch((error: unknown) => {
    if (body.errored) throw new CisternError('cancelled', 'The upload broke off.', 'Send the whole file again.');
    explainFullDisk(error);
  });
  return sizeBytes;
}
