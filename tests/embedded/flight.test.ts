import { once } from 'node:events';
import { connect } from 'node:http2';
import { tableFromArrays, tableFromIPC } from 'apache-arrow';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { handleMessage } from '../../src/flight/handles.ts';
import { likeMatcher } from '../../src/flight/like.ts';
import { decode, encode, pack, SERVICE_PATH, unpack } from '../../src/flight/protocol.ts';
import {
  connectFlight,
  descriptorOf,
  flightUriOf,
  putOf,
  queryOf,
  refusal,
  rowsOf,
  tableOf,
  ticketIn,
} from '../support/flight.ts';
import { startIssuer } from '../support/issuer.ts';
import { useCistern } from '../support/server.ts';

const ENDLESS = 'SELECT sum(hash(range)) FROM range(1000000000000)';
const PREPARED = 'CommandPreparedStatementQuery';

const server = useCistern();

async function newTenant(options = {}) {
  const agent = await server.agent();
  const uri = await flightUriOf(agent);
  return { agent, uri, flight: connectFlight(uri, { 'x-cistern-tenant': agent.tenant }, options) };
}

async function auditOf(agent, tool) {
  return (await agent.call('read_audit', { tool })).calls;
}

const eventually = (read) => expect.poll(read, { timeout: 60_000 });

describe('a statement', () => {
  test.each([
    ['SELECT nope FROM t', 'INVALID_ARGUMENT', 'sql_error'],
    ['SELECT * FROM datasets.absent', 'NOT_FOUND', 'not_found'],
    ['DROP TABLE t', 'INVALID_ARGUMENT', 'sql_refused'],
    ["SELECT * FROM read_csv('rows.csv')", 'INVALID_ARGUMENT', 'sql_refused'],
    ['SELECT * FROM main.t', 'INVALID_ARGUMENT', 'sql_refused'],
    ['SELECT ?', 'INVALID_ARGUMENT', 'invalid_argument'],
  ])('%s fails with %s, also from a ticket that was made up', async (sql, status, code) => {
    const { agent, flight } = await newTenant();
    await agent.remember('t', [{ n: 1 }]);
    const ticket = encode('Ticket', { ticket: pack('TicketStatementQuery', handleMessage({ sql })) });
    for (const call of [() => flight.rows(sql), () => flight.send('DoGet', ticket)]) {
      expect(await refusal(call())).toMatchObject({ status, code, hint: expect.stringMatching(/\w/) });
    }
  });

  test('reads a dataset under both its names at once, past a WITH of that name', async () => {
    const { agent, flight } = await newTenant();
    await agent.remember('t', [{ n: 1 }]);
    await agent.remember('t', [{ n: 2 }], { mode: 'append' });
    expect(await flight.rows('SELECT a.n, b.n FROM t a, datasets.t b WHERE a.n = 1 AND b.n = 2')).toEqual([[1n, 2n]]);
    expect(await flight.rows('WITH t AS (SELECT 9 AS n) SELECT max(n) FROM datasets.t')).toEqual([[2n]]);
    expect(await flight.rows('SELECT * FROM "datasets"."t@1"')).toEqual([[1n]]);
  });

  test('is audited without its values, until its dataset is erased', async () => {
    const { agent, flight } = await newTenant();
    await agent.remember('payroll', [{ n: 1 }]);
    await flight.rows(`SELECT n FROM "datasets"."payroll" WHERE 'secret' <> ''`);
    const sql = `SELECT n FROM "datasets"."payroll" WHERE '…' <> '…'`;
    await eventually(() => auditOf(agent, 'flight_query')).toMatchObject([{ outcome: 'ok', arguments: { sql } }]);
    await agent.call('forget_dataset', { name: 'payroll', purge: true });
    expect(JSON.stringify(await agent.call('read_audit'))).not.toContain('payroll');
  });

  test.each([
    ['CancelFlightInfo', (request) => request, (reply) => reply],
    ['CancelQuery', (request) => pack('ActionCancelQueryRequest', request), (reply) => unpack(reply).value],
  ])('ends on %s', async (action, wrap, unwrap) => {
    const { flight } = await newTenant();
    const info = await flight.info(queryOf(ENDLESS));
    const running = refusal(flight.send('DoGet', ticketIn(info)));
    await flight.rows('SELECT 1');
    const reply = await flight.action(action, wrap(encode('Cancel', { info })));
    expect(decode('Outcome', unwrap(reply))).toEqual({ status: 2 });
    expect(await running).toMatchObject({ status: 'CANCELLED' });
  });

  test("is not ended by another tenant's cancel", async () => {
    const [{ flight }, other] = [await newTenant(), await newTenant()];
    const info = await flight.info(queryOf('SELECT 1'));
    await other.flight.action('CancelFlightInfo', encode('Cancel', { info }));
    expect(rowsOf(await flight.send('DoGet', ticketIn(info)))).toEqual([[1]]);
  });

  test('ends when its call is dropped', async () => {
    const { agent, flight } = await newTenant();
    const call = flight.start('DoGet', ticketIn(await flight.info(queryOf(ENDLESS)))).on('error', () => {});
    await flight.rows('SELECT 1');
    call.cancel();
    await eventually(() => auditOf(agent, 'flight_query')).toContainEqual(
      expect.objectContaining({ outcome: 'cancelled' }),
    );
  });

  test('ends when its dataset is erased, though the reader stands still', async () => {
    const { agent, flight } = await newTenant();
    await agent.call('derive_dataset', { new_name: 't', sql: 'SELECT range AS n FROM range(5000000)' });
    const call = flight.start('DoGet', ticketIn(await flight.info(queryOf('SELECT * FROM datasets.t'))));
    await once(call, 'readable');
    const ended = refusal(once(call, 'status'));
    await agent.call('forget_dataset', { name: 't', purge: true });
    call.resume();
    expect(await ended).toMatchObject({ status: 'ABORTED', code: 'conflict' });
  });
});

describe('parameters', () => {
  async function run(flight, sql, columns) {
    const prepared = descriptorOf(PREPARED, encode('Handle', await flight.prepare(sql)));
    const [reply] = await flight.send('DoPut', ...putOf(prepared, tableFromArrays(columns)));
    return rowsOf(await flight.fetch(descriptorOf(PREPARED, decode('PutResult', reply).metadata)));
  }

  test.each([
    "' OR '1'='1",
    "\\'; DROP TABLE t; --",
    '$$ /* ? */ "',
    'line\nbreak\u00a0é',
    '',
    'a\0b',
    "\0'é\\x00🙂\0",
  ])('the text %j stays a value', async (text) => {
    const { flight } = await newTenant();
    const sql = `SELECT '?', /* ? */ ? AS "?" -- ?`;
    expect(await run(flight, sql, { a: [text] })).toEqual([['?', text]]);
  });

  test.each(['SELECT 5-?', 'SELECT * FROM (SELECT 1 AS n, 5-?)', 'SELECT max(n + ?), 2 AS m FROM (SELECT 1 AS n)'])(
    'the columns of %s keep the names that it was prepared with',
    async (sql) => {
      const { flight } = await newTenant();
      const namesIn = ({ schema }) => schema.fields.map(({ name }) => name);
      const { handle, datasetSchema } = await flight.prepare(sql);
      const names = namesIn(tableFromIPC(datasetSchema));
      const prepared = descriptorOf(PREPARED, encode('Handle', { handle }));
      const [reply] = await flight.send('DoPut', ...putOf(prepared, tableFromArrays({ a: Int32Array.of(7) })));
      const bound = descriptorOf(PREPARED, decode('PutResult', reply).metadata);
      expect(namesIn(tableFromIPC(decode('SchemaResult', (await flight.send('GetSchema', bound))[0]).schema))).toEqual(
        names,
      );
      expect(namesIn(tableOf(await flight.fetch(bound)))).toEqual(names);
    },
  );

  test('a value names no table or column, and joins no sign', async () => {
    const { agent, flight } = await newTenant();
    await agent.remember('t', [{ n: 2 }, { n: 1 }]);
    expect(await refusal(run(flight, 'SELECT * FROM ?', { a: ['t'] }))).toMatchObject({ status: 'INVALID_ARGUMENT' });
    expect(await run(flight, 'SELECT n FROM t ORDER BY ?, n DESC', { a: Int32Array.of(1) })).toEqual([[2n], [1n]]);
    expect(await run(flight, 'SELECT 1-?', { a: Int32Array.of(-1) })).toEqual([[2]]);
  });

  test.each([
    ['SELECT ?', { a: ['x', 'y'] }, 'exactly one row'],
    ['SELECT ?, ?', { a: ['x'] }, '2 parameters, and 1 values'],
    ['SELECT ?', { a: [[1.5]] }, 'cannot be a list'],
    ...['$1', '$1, $2', '$city', '?1'].map((marks) => [`SELECT ${marks}`, { a: ['x'] }, 'a number or a name']),
    ['SELECT $$a$$, ?', { a: ['x'] }, 'may quote only'],
  ])('%s with %j is refused', async (sql, columns, words) => {
    const { flight } = await newTenant();
    expect((await refusal(run(flight, sql, columns))).message).toContain(words);
  });

  test('a handle cannot bring SQL in as a type', async () => {
    const { flight } = await newTenant();
    const handle = handleMessage({ sql: 'SELECT ?', values: [{ type: 'integer) + (1', text: '1' }] });
    expect(await refusal(flight.fetch(descriptorOf(PREPARED, handle)))).toMatchObject({ code: 'invalid_argument' });
  });
});

describe('the catalog', () => {
  test.each([
    [{}, ['datasets.a_b', 'datasets.axb', 'hot.events', 'scratch.a']],
    [{ name: 'A_B' }, ['datasets.a_b', 'datasets.axb']],
    [{ name: 'a\\_b', catalog: '' }, ['datasets.a_b']],
    [{ schema: 's%', types: ['TABLE'] }, ['scratch.a']],
    [{ schema: '' }, []],
    [{ catalog: 'other' }, []],
    [{ types: ['VIEW'] }, []],
  ])('filtered by %j lists %j', async (filter, expected) => {
    const flight = await withTables();
    const rows = rowsOf(await flight.fetch(descriptorOf('CommandGetTables', encode('TableFilter', filter))));
    expect(rows.map(([, schema, name]) => `${schema}.${name}`)).toEqual(expected);
  });

  let filled: Promise<{ agent; uri }>;
  async function withTables() {
    filled ??= newTenant().then(async ({ agent, uri }) => {
      for (const name of ['scratch.a', 'axb', 'a_b', 'gone']) await agent.remember(name, [{ n: 1 }]);
      await agent.call('forget_dataset', { name: 'gone' });
      await agent.call('load_tier', { domain: 'd', into: 'events', rows: [{ ts: new Date(), message: 'm' }] });
      return { agent, uri };
    });
    const { agent, uri } = await filled;
    return connectFlight(uri, { 'x-cistern-tenant': agent.tenant });
  }

  test('a pattern of many wildcards ends', () => {
    expect(['a'.repeat(128), `${'a'.repeat(127)}b`].map(likeMatcher(`${'%a'.repeat(60)}%b`))).toEqual([false, true]);
  });
});

describe('the size of a message', () => {
  /** Announces a message, and sends none of it. */
  async function announce(uri, method, length, before = []) {
    const session = connect(uri.replace('grpc', 'http'));
    onTestFinished(() => session.destroy());
    const call = session.request({ ':method': 'POST', ':path': SERVICE_PATH + method, 'x-cistern-tenant': '' });
    const prefix = (size) => Buffer.from(`00${size.toString(16).padStart(8, '0')}`, 'hex');
    call.write(Buffer.concat([...before.flatMap((message) => [prefix(message.length), message]), prefix(length)]));
    const [headers] = await once(call, 'response');
    return JSON.parse(decodeURI(headers['grpc-message']));
  }

  test('a stranger is refused before a large message is read', async () => {
    const { uri } = await newTenant();
    for (const method of ['DoPut', 'DoGet', 'DoAction', 'GetFlightInfo']) {
      expect((await announce(uri, method, 2 ** 27)).message).toContain('x-cistern-tenant header');
    }
    const first = encode('FlightData', { descriptor: encode('FlightDescriptor', { cmd: Buffer.from('/streams/x') }) });
    expect(await announce(uri, 'DoPut', 2 ** 27, [first])).toMatchObject({ code: 'forbidden' });
  });

  test.each([
    ['plain', {}],
    ['compressed', { 'grpc.default_compression_algorithm': 2 }],
  ])('a %s batch may be large behind a ticket, and a command may not', async (_, options) => {
    const { agent, uri, flight } = await newTenant(options);
    const ticket = await agent.call('open_ingest_stream', { name: 't' });
    const descriptor = encode('FlightDescriptor', { cmd: Buffer.from(ticket.descriptor_command_b64, 'base64') });
    const table = tableFromArrays({ n: new Float64Array(1_000_000) });
    const [reply] = await connectFlight(uri, {}, options).send('DoPut', ...putOf(descriptor, table));
    expect(JSON.parse(decode('PutResult', reply).metadata)).toMatchObject({ row_count: 1_000_000 });
    expect(await refusal(flight.rows(' '.repeat(5_000_000)))).toMatchObject({ status: 'RESOURCE_EXHAUSTED' });
  });
});

test('what is not served, or is no Flight, says so', async () => {
  const { flight } = await newTenant();
  const update = encode('FlightData', { descriptor: descriptorOf('CommandStatementUpdate', Buffer.alloc(0)) });
  for (const [call, status, words] of [
    [() => flight.send('DoPut', update), 'PERMISSION_DENIED', 'read-only'],
    [() => flight.action('BeginTransaction'), 'UNIMPLEMENTED', 'transactions'],
    [() => flight.action('constructor'), 'UNIMPLEMENTED', 'constructor'],
    [() => flight.send('DoExchange'), 'UNIMPLEMENTED', 'DoExchange'],
    [() => flight.send('GetFlightInfo', Buffer.from([10, 200])), 'INVALID_ARGUMENT', 'well-formed'],
    [() => flight.send('DoGet'), 'INVALID_ARGUMENT', 'well-formed'],
  ]) {
    expect(await refusal(call())).toMatchObject({ status, message: expect.stringContaining(words) });
  }
});

test('without credentials to ask for, a call must name this machine', async () => {
  const { flight } = await newTenant({ 'grpc.default_authority': 'other.example' });
  expect(await refusal(flight.rows('SELECT 1'))).toMatchObject({ status: 'PERMISSION_DENIED' });
});

describe('with OAuth and tight limits', async () => {
  const issuer = await startIssuer();
  afterAll(issuer.close);
  const limits = { CISTERN_TENANT_CALLS_PER_MINUTE: '10', CISTERN_QUERY_TIMEOUT_SECONDS: '3' };
  const guarded = useCistern({ ...issuer.settings, ...limits, CISTERN_TENANCY: 'identity' });

  async function signedIn(sub) {
    const token = (claims = {}) => issuer.token(guarded.url, { sub, ...claims });
    const agent = await guarded.agent('unused', { headers: { authorization: `Bearer ${await token()}` } });
    const { flight_uri: uri } = await agent.call('open_ingest_stream', { name: 'unused' });
    const as = async (claims?) => connectFlight(uri, { authorization: `Bearer ${await token(claims)}` });
    return { agent, uri, token, as };
  }

  test('a token gives its tenant and its scope', async () => {
    const { agent, uri, as } = await signedIn('ada');
    await agent.remember('t', [{ n: 1 }]);
    expect(await (await as({ scope: 'cistern:read' })).rows('SELECT n FROM t')).toEqual([[1n]]);
    for (const [flight, status] of [
      [connectFlight(uri), 'UNAUTHENTICATED'],
      [await as({ exp: 1 }), 'UNAUTHENTICATED'],
      [await as({ scope: 'openid' }), 'PERMISSION_DENIED'],
      [await as({ sub: 'bob' }), 'NOT_FOUND'],
    ]) {
      expect(await refusal(flight.rows('SELECT n FROM t'))).toMatchObject({ status });
    }
  });

  test('a handshake takes a token as the password', async () => {
    const { uri, token } = await signedIn('cy');
    const withPassword = (password) => connectFlight(uri, { authorization: `Basic ${btoa(`cy:${password}`)}` });
    const good = await token();
    const [metadata] = await once(withPassword(good).start('Handshake').resume(), 'metadata');
    expect(metadata.get('authorization')).toEqual([`Bearer ${good}`]);
    expect(await refusal(withPassword('wrong').send('Handshake'))).toMatchObject({ status: 'UNAUTHENTICATED' });
  });

  test('a query has its time, and a tenant its rate', async () => {
    const flight = await (await signedIn('di')).as();
    expect(await refusal(flight.rows(ENDLESS))).toMatchObject({ status: 'DEADLINE_EXCEEDED', code: 'timeout' });
    const many = await Promise.allSettled(Array.from({ length: 15 }, () => flight.rows('SELECT 1')));
    expect(many.map(({ reason }) => reason?.details).join()).toContain('10 calls a minute');
  });
});
