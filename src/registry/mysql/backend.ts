import type { Socket } from 'node:net';
import { MysqlDialect, type MysqlPool } from 'kysely';
import { createPool } from 'mysql2';
import { codeOf, messageOf } from '../../common/errors.ts';
import { isNetworkError } from '../../common/network.ts';
import { POOL, type RegistryBackend } from '../backend.ts';
import { dropSilentConnections, silenceError } from '../silence.ts';

const OUTAGE_CODES =
  /^(PROTOCOL_|ER_(SERVER_SHUTDOWN|CON_COUNT_ERROR|LOCK_WAIT_TIMEOUT|LOCK_DEADLOCK|OPTION_PREVENTS))/;

/** The driver escapes values with backslashes, so the server's own mode must not be left to chance. */
const SESSION = `SET SESSION sql_mode = 'STRICT_ALL_TABLES,ONLY_FULL_GROUP_BY', transaction_isolation = 'READ-COMMITTED'`;

export function mysqlBackend(url: string, timeoutMs: number): RegistryBackend {
  const connectMs = Math.min(POOL.connectMs, timeoutMs);
  const pool = createPool({
    uri: url,
    charset: 'utf8mb4',
    connectionLimit: POOL.size,
    connectTimeout: connectMs,
    // Idle connections go before the server drops them. The driver looks for them only if `maxIdle` is below the limit.
    maxIdle: POOL.size - 1,
    idleTimeout: timeoutMs / 3,
    decimalNumbers: true,
  });
  // A replica that hangs in a transaction would hold its tenant's lock.
  const session = `${SESSION}, wait_timeout = ${Math.ceil(timeoutMs / 1000) + 1}`;
  pool.on('connection', (connection) => connection.query(session, (error) => error && connection.destroy()));
  dropSilentConnections(pool, timeoutMs, ({ stream }: { stream: Socket }) => stream);
  return {
    dialect: new MysqlDialect({ pool: withWaitLimit(pool as unknown as MysqlPool, connectMs) }),
    // The default collation ignores case and accents, and `utf8mb4_bin` ignores trailing spaces.
    textType: (length) =>
      `${length ? `varchar(${length})` : 'longtext'} character set utf8mb4 collate utf8mb4_0900_bin`,
    isOutage: (error) =>
      isNetworkError(error) ||
      OUTAGE_CODES.test(codeOf(error) ?? '') ||
      /connection is in closed state/.test(messageOf(error)),
    isDeadlock: (error) => codeOf(error) === 'ER_LOCK_DEADLOCK',
    isDuplicate: (error) => ['ER_DUP_ENTRY', 'ER_DUP_KEYNAME'].includes(codeOf(error) ?? ''),
  };
}

/** The driver would let a call queue for a connection without end. */
function withWaitLimit(pool: MysqlPool, limitMs: number): MysqlPool {
  return {
    end: (done) => pool.end(done),
    getConnection(done) {
      let late = false;
      const timer = setTimeout(() => {
        late = true;
        done(silenceError(), undefined as never);
      }, limitMs);
      pool.getConnection((error, connection) => {
        clearTimeout(timer);
        if (late) connection?.release();
        else done(error, connection);
      });
    },
  };
}
