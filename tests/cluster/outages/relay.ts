import { once } from 'node:events';
import { connect, createServer } from 'node:net';

type Action = () => unknown;
type Trap = { pattern: RegExp; before?: Action; after?: Action };

/** A TCP relay on loopback, in front of the service at `url`, that fails at exact points of a conversation. */
export async function openRelay(url) {
  const links = new Set();
  let state = 'open';
  let trap: Trap | undefined;

  function link(client) {
    const service = connect(Number(new URL(url).port), '127.0.0.1');
    const pair = { silent: state === 'silent', end: () => [client, service].map((socket) => socket.destroy()) };
    let onAnswer: Action | undefined;
    const pass = (from, to, actionFor) => {
      from.setNoDelay().on('error', () => {});
      // Across a broken network, neither end learns that the other has gone.
      from.on('close', () => pair.silent || to.end());
      from.on('data', async (chunk) => {
        const action = actionFor(chunk);
        if (action) {
          from.pause();
          await action();
          from.resume();
        }
        if (!pair.silent) to.write(chunk);
      });
    };
    pass(client, service, (chunk) => {
      if (!trap?.pattern.test(chunk.toString('latin1'))) return undefined;
      const { before, after } = trap;
      [trap, onAnswer] = [undefined, after];
      return before;
    });
    pass(service, client, () => {
      const action = onAnswer;
      onAnswer = undefined;
      return action;
    });
    links.add(pair);
  }

  const server = createServer((client) => (state === 'down' ? client.resetAndDestroy() : link(client)));
  await once(server.listen(0, '127.0.0.1'), 'listening');

  /** Ends the connections there are, and takes new ones. */
  function drop() {
    for (const pair of links) pair.end();
    links.clear();
  }

  return {
    url: url.replace(/(127\.0\.0\.1):\d+/, `$1:${server.address().port}`),
    /** Runs `action` once, before the service gets the next request that matches. */
    before(pattern, action) {
      trap = { pattern, before: action };
    },
    /** Runs `action` once, when the service has answered such a request and the client has not heard it. */
    after(pattern, action) {
      trap = { pattern, after: action };
    },
    drop,
    /** Ends every connection, and refuses new ones. */
    cut() {
      state = 'down';
      drop();
    },
    /** Keeps connections open, and passes nothing on them ever again. */
    silence() {
      state = 'silent';
      for (const pair of links) pair.silent = true;
    },
    mend() {
      [state, trap] = ['open', undefined];
    },
    close() {
      drop();
      server.close();
    },
  };
}
