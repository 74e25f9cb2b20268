import { MysqlDialect, type MysqlPool } from 'kysely';
import { createPool } from 'mysql2';
import { codeOf, messageOf } from '../../common/errors.ts';
import { isNetworkError } from '../../common/network.ts';
import { POOL, type RegistryBackend } from '../backend.ts';

const OUTAGE_CODES =
  /^(PROTOCOL_|ER_(SERVER_SHUTDOWN|CON_COUNT_ERROR|LOCK_WAIT_TIMEOUT|LOCK_DEADLOCK|OPTION_PREVENTS))/;

/** The driver escapes values with backslashes, so the server's own mode must not be left to chance. */
const SESSION = `SET SESSION sql_mode = 'STRICT_ALL_TABLES,ONLY_FULL_GROUP_BY', transaction_isolation = 'READ-COMMITTED'`;

export function mysqlBackend(url: string): RegistryBackend {
  const pool = createPool({
    uri: url,
    charset: 'utf8mb4',
    connectionLimit: POOL.size,
    connectTimeout: POOL.connectMs,
    decimalNumbers: true,
  });
  pool.on('connection', (connection) => connection.query(SESSION, (error) => error && connection.destroy()));
  return {
    dialect: new MysqlDialect({ pool: pool as unknown as MysqlPool }),
    // The default collation ignores case and accents, and `utf8mb4_bin` ignores trailing spaces.
    textType: (length) =>
      `${length ? `varchar(${length})` : 'longtext'} character set utf8mb4 collate utf8mb4_0900_bin`,
    isOutage: (error) =>
      isNetworkError(error) ||
      OUTAGE_CODES.test(codeOf(error) ?? '') ||
      /connection is in closed state/.test(messageOf(error)),
    isDuplicate: (error) => ['ER_DUP_ENTRY', 'ER_DUP_KEYNAME'].includes(codeOf(error) ?? ''),
  };
}
