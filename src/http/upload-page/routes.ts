import { unescape as unescapeQuery } from 'node:querystring';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { CisternError, codeOf, HTTP_STATUS } from '../../common/errors.ts';
import { cut } from '../../common/text.ts';
import { setFileName } from '../../registry/transfers.ts';
import { checkStatedSize, liveUploadKey, uploadPagePath } from '../../sources/upload/uploads.ts';
import type { LinkQuery } from '../../store/links.ts';
import { sizesOf } from '../../store/upload-keys.ts';
import { ANONYMOUS, type HttpContext } from '../context.ts';
import { receiveUpload, takeBodiesRaw } from '../files.ts';
import { dropPage, endedPage, PAGE_HEADERS } from './page.ts';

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
  const signedKey = async ({ params, query }: FastifyRequest<PageRoute>): Promise<string> => {
    services.links.verify('PUT', uploadPagePath(params.tenantId, params.handle), query);
    return liveKey(params);
  };

  app.get<PageRoute>(ROUTE, ANONYMOUS, async (request, reply) => {
    const page = await signedKey(request).then(
      (key) => dropPage(sizesOf(key).statedBytes ?? services.settings.maxUploadMb * 2 ** 20),
      (error: unknown) => {
        if (!(error instanceof CisternError) || !['forbidden', 'not_found'].includes(error.code)) throw error;
        reply.status(HTTP_STATUS[error.code]);
        return endedPage(error.message.replace(' for PUT', ''));
      },
    );
    return reply.headers(PAGE_HEADERS).send(page);
  });

  app.register(async (raw) => {
    takeBodiesRaw(raw);
    raw.put<PageRoute>(ROUTE, ANONYMOUS, async (request) => {
      const key = await signedKey(request);
      checkStatedSize(key, Number(request.headers['content-length'] ?? 0));
      const reply = await receiveUpload(services, request.raw, key, () => liveKey(request.params));
      // The agent named the file before a person chose it.
      const fileName = cut(unescapeQuery(String(request.headers['file-name'] ?? '')).replace(/\p{Cc}/gu, ''), 255);
      if (fileName) await setFileName(services.registry.db, request.params.handle, fileName);
      return reply;
    });
  });
}
