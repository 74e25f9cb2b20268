// Usage: node clickhouse-front.mjs <folder> <port>
// A test fixture: the part of ClickHouse's HTTP interface that its Node and JDBC clients use, over chdb.
// It has one user, who may read and write any file that this process may.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { Session } from 'chdb';
import { LOGIN } from './settings.mjs';

const [folder, port] = process.argv.slice(2);

/** URL parameters that belong to the interface. Every other one is a setting. */
const NOT_SETTINGS = new Set([
  ...['query', 'query_id', 'database', 'default_format', 'wait_end_of_query'],
  ...['compress', 'decompress', 'session_id', 'session_check', 'session_timeout'],
]);
const INSERT = /^\s*INSERT INTO (.+) FORMAT (\w+)\s*$/is;
const FORMAT = /\sFORMAT\s+(\w+)\s*$/i;

/** A session runs one statement at a time, so there is one for each that is running. */
const idle = [];

const CONFIG = fileURLToPath(new URL('../../deploy/clickhouse/cold.xml', import.meta.url));

const open = () => new Session(folder, { connectionArgs: [`--config-file=${CONFIG}`] });

const quoted = (text, quote) => quote + text.replace(/['`\\]/g, '\\$&') + quote;

function isLoggedIn({ authorization, 'x-clickhouse-user': user, 'x-clickhouse-key': key }) {
  const login = authorization ? Buffer.from(authorization.slice('Basic '.length), 'base64') : `${user}:${key}`;
  return String(login) === `${LOGIN.user}:${LOGIN.password}`;
}

async function withSession(database, settings, work) {
  const session = idle.pop() ?? open();
  const set = (sqlOf) =>
    settings.length > 0 && session.query(`SET ${settings.map(([name, value]) => `${name} = ${sqlOf(value)}`)}`);
  try {
    session.query(`USE ${quoted(database, '`')}`);
    set((value) => quoted(value, "'"));
    return await work(session);
  } finally {
    try {
      set(() => 'DEFAULT');
      idle.push(session);
    } catch {
      session.close();
    }
  }
}

function execute(parameters, headers, body) {
  const database = parameters.get('database') ?? headers['x-clickhouse-database'] ?? 'default';
  const settings = [...parameters].filter(([name]) => !NOT_SETTINGS.has(name));
  const inUrl = parameters.get('query') ?? '';
  return withSession(database, settings, async (session) => {
    const [, table, rowFormat] = INSERT.exec(inUrl) ?? [];
    if (table) {
      await session.insert({ table, values: body, format: rowFormat });
      return { bytes: '' };
    }
    const sql = inUrl + body;
    const format = FORMAT.exec(sql)?.[1] ?? headers['x-clickhouse-format'] ?? parameters.get('default_format') ?? 'TSV';
    return { format, bytes: (await session.queryAsync(sql.replace(FORMAT, ''), { format })).bytes() };
  });
}

async function answer(request, response) {
  const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1');
  const body = await buffer(request);
  if (pathname === '/ping') return response.end('Ok.\n');
  response.setHeader('x-clickhouse-query-id', searchParams.get('query_id') ?? randomUUID());
  response.setHeader('x-clickhouse-timezone', 'UTC');
  if (!isLoggedIn(request.headers)) {
    throw new Error('Code: 516. DB::Exception: Authentication failed. (AUTHENTICATION_FAILED)');
  }
  const { format, bytes } = await execute(searchParams, request.headers, body);
  if (format) response.setHeader('x-clickhouse-format', format);
  return response.end(bytes);
}

const server = createServer({ maxHeaderSize: 2 ** 20, keepAliveTimeout: 30_000 }, (request, response) =>
  answer(request, response).catch(({ message }) => {
    const [text = message, code = '1001'] = /Code: (\d+)\..*/s.exec(message) ?? [];
    response.writeHead(code === '516' ? 403 : 500, { 'x-clickhouse-exception-code': code }).end(`${text}\n`);
  }),
);
idle.push(open());
server.listen(Number(port), '127.0.0.1');
