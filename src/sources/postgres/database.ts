import { connect as dial } from 'node:net';
import pg from 'pg';
import { to as copyTo } from 'pg-copy-streams';
import { quoteName } from '../../common/sql.ts';
import { CONNECT_MS, type SourceColumn, type SourceDatabase, type SourceTable } from '../database/database.ts';
import { type BaseType, readingOf } from './types.ts';

/** Lost connections, exhausted resources, and a server that stops or was told to end the statement. */
const OUTAGE_STATES = /^(08|40|53|57|58)/;
const CANCEL_CODE = 80_877_102;

/** They fix how values are spelled. Being local, they leave nothing behind in a pooler's session. */
const SPELLING = `SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO, YMD'; SET LOCAL IntervalStyle = 'iso_8601';
  SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex'; SET LOCAL client_encoding = 'UTF8';
  SET LOCAL synchronize_seqscans = off`;

const RELATIONS = 'pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace';

const TABLES = `SELECT n.nspname AS schema, c.relname AS name,
    c.relkind IN ('r', 'p') AND has_table_privilege(c.oid, 'SELECT') AS "mayLock"
  FROM ${RELATIONS}
  WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^(pg_|information_schema$)'
    AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
    AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend d
      WHERE d.classid = 'pg_catalog.pg_class'::regclass AND d.objid = c.oid AND d.deptype = 'e' AND c.relkind = 'v')`;

const IS_ARRAY = "t.typcategory = 'A' AND t.typlen = -1 AND t.typtype <> 'd' AND t.typname NOT LIKE '%vector'";

const COLUMNS = `WITH RECURSIVE steps AS (
    SELECT w.at, a.attrelid, a.attnum, a.atttypid AS type, a.atttypmod AS modifier, false AS is_array, 0 AS depth
    FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS w(schema, name, at)
      JOIN (${RELATIONS}) ON n.nspname = w.schema AND c.relname = w.name
      JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid
    WHERE a.attnum > 0 AND NOT a.attisdropped AND has_column_privilege(c.oid, a.attnum, 'SELECT')
    UNION ALL
    SELECT at, attrelid, attnum, CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.typelem END,
      CASE WHEN t.typtype = 'd' THEN t.typtypmod ELSE modifier END, is_array OR t.typtype <> 'd', depth + 1
    FROM steps JOIN pg_catalog.pg_type t ON t.oid = type WHERE t.typtype = 'd' OR (${IS_ARRAY} AND NOT is_array))
  SELECT DISTINCT ON (at, attnum) at::int, a.attname AS name, format_type(a.atttypid, a.atttypmod) AS "sourceType",
    NOT a.attnotnull AS "isNullable",
    EXISTS (SELECT FROM pg_catalog.pg_constraint k
      WHERE k.conrelid = attrelid AND k.contype = 'p' AND attnum = ANY (k.conkey)) AS "inPrimaryKey",
    t.typname IN ('citext', 'bpchar', 'interval', 'jsonb') OR EXISTS (SELECT FROM pg_catalog.pg_collation l
      WHERE l.oid = a.attcollation AND to_json(l) ->> 'collisdeterministic' = 'false') AS "comparesLoosely",
    json_build_object('name', t.typname, 'isBuiltIn', t.typnamespace = 'pg_catalog'::regnamespace, 'class', t.typtype,
      'modifier', modifier, 'isArray', is_array) AS base
  FROM steps JOIN pg_catalog.pg_attribute a USING (attrelid, attnum) JOIN pg_catalog.pg_type t ON t.oid = type
  ORDER BY at, attnum, depth DESC`;

const sqlName = ({ schema, name }: SourceTable): string => `${quoteName(schema)}.${quoteName(name)}`;

export async function connect(url: string): Promise<SourceDatabase> {
  const client = new pg.Client({
    connectionString: url,
    connectionTimeoutMillis: CONNECT_MS,
    keepAlive: true,
    fallback_application_name: 'cistern',
  });
  // A broken connection also fails its statement. Unheard, the event would end the process.
  client.on('error', () => {});
  await client.connect();
  return {
    spelling: {
      text: (hex) => `convert_from(decode('${hex}', 'hex'), 'UTF8')`,
      asText: (sql) => `${sql}::text`,
      length: 'char_length',
      likeEscapes: true,
    },
    defaultSchema: 'public',
    spansSchemas: true,
    listTables: async () => (await client.query<SourceTable>(TABLES)).rows,
    async columnsOf(tables) {
      const names = [tables.map(({ schema }) => schema), tables.map(({ name }) => name)];
      const { rows } = await client.query<SourceColumn & { at: number; base: BaseType }>(COLUMNS, names);
      const columns = tables.map((): SourceColumn[] => []);
      for (const { at, base, ...column } of rows)
        columns[at - 1]?.push({ ...column, reading: readingOf(column.name, base) });
      return columns;
    },
    async hold(table, seconds) {
      // Only LOCK comes before the snapshot. One from before a TRUNCATE or a rewrite would find the table empty.
      const lock =
        'mayLock' in table && table.mayLock
          ? `LOCK ${sqlName(table)} IN ACCESS SHARE MODE`
          : `SELECT FROM ${sqlName(table)} LIMIT 0`;
      // For when this process dies, and cannot cancel.
      const timeout = `SET LOCAL statement_timeout = ${Math.ceil(seconds + 1) * 1000}`;
      await client.query(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ${SPELLING}; ${timeout}; ${lock}`);
    },
    read(table, columns, where) {
      const selected = columns.map(({ reading }) => reading?.selected).join(', ');
      return client.query(
        copyTo(`COPY (SELECT NULL, ${selected} FROM ${sqlName(table)} WHERE ${where}) TO STDOUT (FORMAT csv)`),
      );
    },
    async count(table, where) {
      const { rows } = await client.query<{ n: string }>(`SELECT count(*) AS n FROM ${sqlName(table)} WHERE ${where}`);
      return Number(rows[0]?.n);
    },
    isRefusal: (error) => error instanceof pg.DatabaseError && !OUTAGE_STATES.test(error.code ?? ''),
    async close(now) {
      if (now) await cancel(client);
      await client.end();
    },
  };
}

/** The protocol's own request, which a pooler passes on. A statement that sends nothing would not notice a closed socket. */
function cancel(client: pg.Client): Promise<unknown> {
  const { host, port, processID, secretKey } = client as pg.Client & { processID: number; secretKey: number };
  const request = Buffer.alloc(16);
  for (const [index, word] of [request.length, CANCEL_CODE, processID, secretKey].entries())
    request.writeInt32BE(word, index * 4);
  const socket = host.startsWith('/') ? dial(`${host}/.s.PGSQL.${port}`) : dial(port, host);
  socket.setTimeout(CONNECT_MS, () => socket.destroy()).on('error', () => {});
  return new Promise((resolve) => socket.on('close', resolve).end(request).resume());
}
