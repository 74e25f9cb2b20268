import type { Socket } from 'node:net';
import { Readable } from 'node:stream';
import { type Connection, createConnection, type RowDataPacket } from 'mysql2';
import { codeOf } from '../../common/errors.ts';
import { isLoopback } from '../../settings/settings.ts';
import { CONNECT_MS, type SourceColumn, type SourceDatabase, type SourceTable } from '../database/database.ts';
import { backticked, type DeclaredType, readingOf } from './types.ts';

const OUTAGE_CODES = /^ER_(SERVER_SHUTDOWN|QUERY_INTERRUPTED|QUERY_TIMEOUT|CONNECTION_KILLED|LOCK_WAIT_TIMEOUT|NET_)/;
const CHUNK_LENGTH = 2 ** 18;

/** The driver escapes values with backslashes, so the server's own mode must not be left to chance. */
const SESSION =
  "SET SESSION sql_mode = '', time_zone = '+00:00', sql_select_limit = 18446744073709551615, sql_auto_is_null = 0";

const TABLES = `SELECT TABLE_SCHEMA AS \`schema\`, TABLE_NAME AS name FROM information_schema.TABLES
  WHERE TABLE_SCHEMA NOT IN ('mysql', 'information_schema', 'performance_schema', 'sys')`;

const COLUMNS = `SELECT TABLE_SCHEMA AS inSchema, TABLE_NAME AS inTable, COLUMN_NAME AS name, DATA_TYPE AS base,
    COLUMN_TYPE AS sourceType, NUMERIC_PRECISION AS digits, NUMERIC_SCALE AS scale, COLUMN_KEY AS keyed, IS_NULLABLE AS nullable
  FROM information_schema.COLUMNS
  WHERE TABLE_SCHEMA IN (?) AND TABLE_NAME IN (?) AND PRIVILEGES LIKE '%select%' ORDER BY ORDINAL_POSITION`;

type ColumnRow = DeclaredType & Record<'inSchema' | 'inTable' | 'name' | 'keyed' | 'nullable', string>;

const sqlName = ({ schema, name }: SourceTable): string => `${backticked(schema)}.${backticked(name)}`;

async function open(url: string): Promise<Connection> {
  const connection = createConnection({
    // Without TLS, MySQL's login needs the server's key. Only on loopback is nobody between to swap it.
    allowPublicKeyRetrieval: isLoopback(new URL(url).hostname),
    uri: url,
    charset: 'utf8mb4',
    connectTimeout: CONNECT_MS,
    flags: ['-LOCAL_FILES'],
  });
  // A broken connection also fails its statement. Unheard, the event would end the process.
  connection.on('error', () => {});
  await connection.promise().connect();
  return connection;
}

export async function connect(url: string): Promise<SourceDatabase> {
  const connection = await open(url);
  const rows = async <Row>(sql: string, values?: string[][]): Promise<Row[]> =>
    (await connection.promise().query<RowDataPacket[]>(sql, values))[0] as Row[];
  const hangUp = (): void => void (connection as Connection & { stream: Socket }).stream.destroy();
  await rows(SESSION).catch((error: unknown) => {
    hangUp();
    throw error;
  });
  const defaultSchema = connection.config.database ?? '';
  return {
    spelling: {
      text: (hex) => `_utf8mb4 X'${hex}'`,
      asText: (sql) => `CAST(${sql} AS CHAR)`,
      length: 'CHAR_LENGTH',
      likeEscapes: true,
    },
    defaultSchema,
    spansSchemas: defaultSchema === '',
    listTables: () => rows<SourceTable>(TABLES),
    async columnsOf(tables) {
      if (tables.length === 0) return [];
      const found = await rows<ColumnRow>(COLUMNS, [
        tables.map(({ schema }) => schema),
        tables.map(({ name }) => name),
      ]);
      return tables.map((table) =>
        found.filter(({ inSchema, inTable }) => inSchema === table.schema && inTable === table.name).map(toColumn),
      );
    },
    async hold(table, seconds) {
      // For when this process dies, and cannot cancel. MariaDB lacks the setting.
      await rows(`SET SESSION max_execution_time = ${Math.ceil(seconds + 1) * 1000}`).catch(() => {});
      await rows('SET TRANSACTION ISOLATION LEVEL REPEATABLE READ');
      await rows('START TRANSACTION READ ONLY');
      // This takes the lock on its columns. The snapshot begins with the first row that is read.
      await rows(`SELECT 1 FROM ${sqlName(table)} LIMIT 0`);
    },
    read(table, columns, where) {
      const selected = columns.map(({ reading }) => reading?.selected).join(', ');
      return spooled(connection, `SELECT ${selected} FROM ${sqlName(table)} WHERE ${where}`, columns);
    },
    async count(table, where) {
      const [row] = await rows<{ n: number }>(`SELECT count(*) AS n FROM ${sqlName(table)} WHERE ${where}`);
      return Number(row?.n);
    },
    isRefusal: (error) => /^ER_/.test(codeOf(error) ?? '') && !OUTAGE_CODES.test(codeOf(error) ?? ''),
    async close(now) {
      if (!now) return connection.promise().end();
      hangUp();
      const other = (await open(url)).promise();
      await other.query(`KILL CONNECTION ${connection.threadId}`).finally(() => other.end());
    },
  };
}

function toColumn(row: ColumnRow): SourceColumn {
  const { name, sourceType, keyed, nullable } = row;
  const reading = readingOf(name, row);
  return {
    name,
    sourceType,
    inPrimaryKey: keyed === 'PRI',
    isNullable: nullable === 'YES',
    // Even most binary collations ignore trailing spaces.
    comparesLoosely: reading?.type.kind === 'varchar',
    reading,
  };
}

/** The cells stay the bytes that came. Latin-1 carries any of them through a string. */
function spooled(connection: Connection, sql: string, columns: SourceColumn[]): Readable {
  const isBinary = columns.map(({ reading }) => reading?.type.kind === 'varbinary');
  const lines = new Readable({ read: () => connection.resume(), highWaterMark: CHUNK_LENGTH });
  let text = '';
  const flush = (): void => {
    if (text !== '' && !lines.push(Buffer.from(text, 'latin1'))) connection.pause();
    text = '';
  };
  // A statement without a callback is not told that its connection was lost.
  const fail = (error: Error): void => void lines.destroy(error);
  connection.on('error', fail);
  connection
    .query({ sql, rowsAsArray: true, typeCast: false })
    .on('error', fail)
    .on('result', (row) => {
      for (const [index, cell] of (row as unknown as (Buffer | null)[]).entries()) {
        if (cell === null) text += ',';
        else
          text += isBinary[index]
            ? `,\\x${cell.toString('hex')}`
            : `,"${cell.toString('latin1').replaceAll('"', '""')}"`;
      }
      text += '\n';
      if (text.length > CHUNK_LENGTH) flush();
    })
    .on('end', () => {
      connection.off('error', fail);
      flush();
      connection.resume();
      lines.push(null);
    });
  return lines;
}
