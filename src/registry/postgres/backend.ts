import type { Socket } from 'node:net';
import { PostgresDialect } from 'kysely';
import pg from 'pg';
import { codeOf, messageOf } from '../../common/errors.ts';
import { isNetworkError } from '../../common/network.ts';
import { POOL, type RegistryBackend } from '../backend.ts';
import { scrubPostgres } from '../scrub/postgres.ts';
import { dropSilentConnections } from '../silence.ts';

/** Lost connections, deadlocks, exhausted resources, a server that is stopping or starting, and a standby. */
const OUTAGE_STATES = /^(08|40|53|57|25006|25P03)/;
const OUTAGE_MESSAGES = /^Connection terminated|timeout|not queryable/;

export function postgresBackend(url: string, timeoutMs: number): RegistryBackend {
  const types = new pg.TypeOverrides();
  // Counts, sizes and times all stay far below 2^53.
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString: url,
    types,
    max: POOL.size,
    keepAlive: true,
    connectionTimeoutMillis: Math.min(POOL.connectMs, timeoutMs),
    // A replica that hangs in a transaction would hold its tenant's lock.
    idle_in_transaction_session_timeout: timeoutMs,
  });
  // A broken connection also fails its statement, and leaves the pool. Unheard, the event would end the process.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  dropSilentConnections(pool, timeoutMs, (client: pg.Client) => client.connection.stream as Socket);
  return {
    dialect: new PostgresDialect({ pool }),
    scrub: scrubPostgres,
    textType: (length) => `${length ? `varchar(${length})` : 'text'} collate "C"`,
    isOutage: (error) =>
      error instanceof pg.DatabaseError
        ? OUTAGE_STATES.test(error.code ?? '')
        : isNetworkError(error) || OUTAGE_MESSAGES.test(messageOf(error)),
    isDeadlock: (error) => ['40P01', '40001'].includes(codeOf(error) ?? ''),
    isDuplicate: (error) => ['23505', '42P07'].includes(codeOf(error) ?? ''),
  };
}
