import { once } from 'node:events';
import { createServer, request as send } from 'node:http';

const PREFIX = '/cistern';

/** Stands in for a proxy that has signed a user in: it serves `target` under a path, and adds `headers`. */
export async function startProxy(target, headers) {
  const server = createServer((request, response) => {
    if (!request.url.startsWith(`${PREFIX}/`)) return void response.writeHead(404).end();
    const options = { method: request.method, headers: { ...request.headers, ...headers } };
    const onward = send(target + request.url.slice(PREFIX.length), options, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    request.pipe(onward).on('error', () => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}${PREFIX}`,
    close: () => server.close().closeAllConnections(),
  };
}
