import type { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';

export function silenceError(): Error {
  return Object.assign(new Error('The registry did not answer in time.'), { code: 'ETIMEDOUT' });
}

/**
 * Destroys a pool's connection that falls silent while it is lent out. A driver's own timeout fails only the statement,
 * and the connection would go back to the pool with its transaction still open.
 */
export function dropSilentConnections<Connection>(
  pool: EventEmitter,
  timeoutMs: number,
  socketOf: (connection: Connection) => Socket,
): void {
  function drop(this: Socket): void {
    this.destroy(silenceError());
  }
  pool.on('acquire', (connection: Connection) => {
    socketOf(connection).off('timeout', drop).on('timeout', drop).setTimeout(timeoutMs);
  });
  // pg passes an error first, and mysql2 only the connection.
  pool.on('release', (...args: unknown[]) => socketOf(args.at(-1) as Connection).setTimeout(0));
}
