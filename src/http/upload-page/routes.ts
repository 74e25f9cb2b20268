import { unescape as unescapeQuery } from 'node:querystring';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { CisternError, codeOf, HTTP_STATUS } from '../../common/errors.ts';
import { cut } from '../../common/text.ts';
import { findUploadKey, setUploadDetails } from '../../registry/transfers.ts';
import { checkStatedSize, liveUploadKey, uploadPagePath } from '../../sources/upload/uploads.ts';
import type { LinkQuery } from '../../store/links.ts';
import { sizesOf } from '../../store/upload-keys.ts';
import { ANONYMOUS, type HttpContext } from '../context.ts';
import { receiveUpload, takeBodiesRaw } from '../files.ts';
import { dropPage, endedPage, type LinkEnding, PAGE_HEADERS } from './page.ts';
import { findWaitingFile } from './waiting.ts';

interface PageRoute {
  Params: { tenantId: string; handle: string };
  Querystring: LinkQuery;
}

const ROUTE = uploadPagePath(':tenantId', ':handle');

/** The page at `browser_url`. It sends the file to its own address, so a bucket needs no CORS rule. */
export function addUploadPageRoutes(app: FastifyInstance, { services }: HttpContext): void {
  const liveKey = ({ tenantId, handle }: PageRoute['Params']): Promise<string> =>
    liveUploadKey(services, tenantId, handle).catch((error: unknown) => {
      if (codeOf(error) !== 'not_found') throw error;
      throw new CisternError('not_found', 'This link has already been used.', 'Call start_large_upload for a new one.');
    });

  app.get<PageRoute>(ROUTE, ANONYMOUS, async ({ params: { tenantId, handle }, query }, reply) => {
    const ended = (status: number, ending: LinkEnding): FastifyReply =>
      reply.status(status).headers(PAGE_HEADERS).send(endedPage(ending));
    const link = services.links.stateOf('PUT', uploadPagePath(tenantId, handle), query);
    if (link === 'invalid') return ended(HTTP_STATUS.forbidden, 'invalid');
    const key = await findUploadKey(services.registry.db, tenantId, handle);
    const waiting = key === undefined ? undefined : await findWaitingFile(services, handle, key);
    // A handle outlives its link.
    if (link === 'expired') return ended(HTTP_STATUS.forbidden, waiting ? 'expiredWithFile' : 'expired');
    if (key === undefined) return ended(HTTP_STATUS.not_found, 'used');
    const maxBytes = sizesOf(key).statedBytes ?? services.settings.maxUploadMb * 2 ** 20;
    return reply.headers(PAGE_HEADERS).send(dropPage(maxBytes, waiting));
  });

  app.register(async (raw) => {
    takeBodiesRaw(raw);
    raw.put<PageRoute>(ROUTE, ANONYMOUS, async (request) => {
      const { tenantId, handle } = request.params;
      services.links.verify('PUT', uploadPagePath(tenantId, handle), request.query);
      const key = await liveKey(request.params);
      checkStatedSize(key, Number(request.headers['content-length'] ?? 0));
      const reply = await receiveUpload(services, request.raw, key, () => liveKey(request.params));
      // The agent named the file before a person chose it.
      const fileName = cut(unescapeQuery(String(request.headers['file-name'] ?? '')).replace(/\p{Cc}/gu, ''), 255);
      if (fileName) await setUploadDetails(services.registry.db, handle, { fileName, droppedBytes: reply.size_bytes });
      return reply;
    });
  });
}
