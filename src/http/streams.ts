import { pipeline } from 'node:stream/promises';
import type { FastifyInstance } from 'fastify';
import { STREAMS_PATH } from '../datasets/transfer/tickets.ts';
import { frameStream } from '../formats/arrow/framing.ts';
import { ANONYMOUS, callerGone, type HttpContext } from './context.ts';
import { chunksOf, takeBodiesRaw } from './files.ts';

const HEADERS = { 'content-type': 'application/vnd.apache.arrow.stream', 'cache-control': 'private, no-store' };

/** Arrow IPC streams. A link is its own ticket. */
export function addStreamRoutes(app: FastifyInstance, { streams }: HttpContext): void {
  app.get(`${STREAMS_PATH}:id`, { ...ANONYMOUS, exposeHeadRoute: false }, async (request, reply) => {
    await streams
      .read(request.url, callerGone(reply), (messages, signal) => {
        reply.hijack().raw.writeHead(200, HEADERS);
        return pipeline(frameStream(messages), reply.raw, { signal });
      })
      // Once bytes have gone, the broken connection is the error.
      .catch((error: unknown) => reply.raw.headersSent || Promise.reject(error));
  });

  app.register(async (raw) => {
    takeBodiesRaw(raw);
    raw.put(`${STREAMS_PATH}:id`, ANONYMOUS, (request, reply) => {
      const chunks = chunksOf(request.raw);
      // Not awaited, as a sender that stands still would hold the answer up.
      return streams.write(request.url, callerGone(reply), chunks).finally(() => void chunks.return(undefined));
    });
  });
}
