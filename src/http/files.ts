import { createWriteStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { join, posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { send } from '@fastify/send';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { CisternError, codeOf } from '../common/errors.ts';
import { newId } from '../common/ids.ts';
import type { Services } from '../datasets/services.ts';
import { checkUploadSize, liveUploadKey } from '../datasets/uploads.ts';
import { folderLayout } from '../folder/layout.ts';
import { explainFullDisk } from '../store/full-disk.ts';
import { mediaTypeOf } from '../transfer/export/formats.ts';
import { FILES_PATH, type LinkQuery } from '../transfer/links.ts';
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
      .header('content-disposition', `attachment; filename="${posix.basename(key)}"`)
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
  await checkLive();
  const path = join(folderLayout(services.settings.dataDir).incoming, newId());
  try {
    const sizeBytes = await receiveFile(services, body, path);
    await services.store.putFile(key, path);
    await checkLive().catch(async (error: unknown) => {
      // The handle ended while the bytes came, and nothing else would ever remove them.
      if (codeOf(error) === 'not_found') await services.store.remove([key]);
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

/** Rejects when the body breaks off or passes the upload limit. */
async function receiveFile({ settings }: Services, body: IncomingMessage, path: string): Promise<number> {
  checkUploadSize(settings, Number(body.headers['content-length'] ?? 0));
  let sizeBytes = 0;
  async function* counted(): AsyncIterable<Buffer> {
    // The connection must outlive a refusal, to carry it.
    for await (const chunk of body.iterator({ destroyOnReturn: false })) {
      sizeBytes += chunk.length;
      checkUploadSize(settings, sizeBytes);
      yield chunk;
    }
  }
  await pipeline(counted, createWriteStream(path, { highWaterMark: 2 ** 20 })).catch((error: unknown) => {
    if (body.errored) throw new CisternError('cancelled', 'The upload broke off.', 'Send the whole file again.');
    explainFullDisk(error);
  });
  return sizeBytes;
}
