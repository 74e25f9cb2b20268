import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onAbort } from '../../common/call.ts';

export interface Redirect {
  url: string;
  state: string;
  /** The query that the browser comes back with. */
  answer(signal: AbortSignal): Promise<URLSearchParams>;
  close(): void;
}

/** A loopback redirect (RFC 8252). Any page can reach it, so a request without the state is ignored. */
export async function listenForRedirect(port: number): Promise<Redirect> {
  const state = randomUUID();
  const server = createServer().listen(port, '127.0.0.1');
  const answered = new Promise<URLSearchParams>((resolve) => {
    server.on('request', ({ url = '' }, response) => {
      const query = new URLSearchParams(/^\/callback\?(.*)/.exec(url)?.[1]);
      if (query.get('state') !== state) return void response.writeHead(404).end();
      response.once('close', () => resolve(query));
      response.writeHead(200, { 'content-type': 'text/plain' }).end('You can close this page. See the terminal.\n');
    });
  });
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/callback`,
    state,
    answer: (signal) =>
      Promise.race([answered, new Promise<never>((_, reject) => onAbort(signal, () => reject(signal.reason)))]),
    close: () => server.close().closeAllConnections(),
  };
}
