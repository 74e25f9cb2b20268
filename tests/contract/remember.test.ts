import { readFile } from 'node:fs/promises';
import { gzipSync } from 'node:zlib';
import { tableFromArrays, tableToIPC } from 'apache-arrow';
import { beforeEach, describe, expect, test } from 'vitest';
import { type Agent, inline } from '../support/agent.ts';
import { columnsOf, csv, listNames } from '../support/datasets.ts';
import { callWithText } from '../support/raw.ts';
import { useCistern } from '../support/server.ts';

const server = useCistern();
let agent: Agent;
beforeEach(async () => {
  agent = await server.agent();
});

const remember = (source, args = {}) => agent.call('remember_dataset', { name: 't', source, ...args });
const refusal = (source, args = {}) => agent.failure('remember_dataset', { name: 't', source, ...args });
const arrow = (bytes) => ({ kind: 'inline', format: 'arrow_ipc_b64', data: Buffer.from(bytes).toString('base64') });
const ARROW_TABLE = tableFromArrays({ id: BigInt64Array.of(1n, 9007199254740993n), city: ['Oslo', null] });
const PARQUET = new URL('../fixtures/sql/fixture/orders.parquet', import.meta.url);

describe('inline records', () => {
  test('give a whole Dataset', async () => {
    const dataset = await agent.remember('t', [{ id: 1 }], { tags: ['a', 'b'], description: 'One row' });
    expect(dataset).toMatchObject({
      tenant: agent.tenant,
      name: 't',
      label: 't',
      table_ident: expect.any(String),
      version: 1,
      source: 'inline',
      schema: [{ name: 'id', type: 'bigint' }],
      row_count: 1,
      tags: ['a', 'b'],
      description: 'One row',
      lineage: { parents: [], children: [], producing_sql: null },
      stale: false,
      created_at: expect.stringMatching(/^\d{4}-.*Z$/),
      updated_at: expect.stringMatching(/^\d{4}-.*Z$/),
      warnings: [],
    });
    expect(dataset).toHaveProperty('source_ref');
    expect(dataset.size_bytes).toBeGreaterThan(0);
  });

  test('keep keys that the first row lacks', async () => {
    const dataset = await agent.remember('t', [{ id: 1 }, { id: 2, 'Order ID': 'x' }]);
    expect(columnsOf(dataset)).toEqual(['id bigint', 'Order ID varchar']);
    expect(await agent.rows('select "Order ID" from t order by id')).toEqual([[null], ['x']]);
  });

  test('give ISO dates and times their types', async () => {
    const record = { d: '2024-02-29', c: '10:11:12', s: '2024-02-29T10:11:12', z: '2024-02-29T10:11:12+02:00' };
    const dataset = await agent.remember('t', [record]);
    expect(columnsOf(dataset)).toEqual(['d date', 'c time', 's timestamp', 'z timestamp with time zone']);
    expect(await agent.rows('select * from t')).toEqual([[record.d, record.c, record.s, '2024-02-29T08:11:12Z']]);
  });

  test('hold all-null columns, empty lists and nested objects', async () => {
    const nested = { city: 'Oslo', lines: [{ n: 1, sizes: [1.5] }] };
    const dataset = await agent.remember('t', [{ absent: null, empty: [], nested }]);
    expect(columnsOf(dataset)).toEqual([
      'absent varchar',
      'empty array(varchar)',
      'nested row(city varchar, lines array(row(n bigint, sizes array(double))))',
    ]);
    expect(await agent.rows('select * from t')).toEqual([[null, [], nested]]);
    expect(await agent.rows('select t.nested.city from t')).toEqual([['Oslo']]);
  });

  test('may be none when `types` names the columns', async () => {
    expect(await refusal(inline([]))).toMatchObject({ code: 'bad_data', hint: expect.stringContaining('types') });
    expect(await agent.remember('t', [], { types: { d: 'date' } })).toMatchObject({ version: 1, row_count: 0 });
    expect(await agent.call('query_memory', { sql: 'select * from t' })).toMatchObject({
      columns: ['d'],
      column_types: ['date'],
      rows: [],
    });
  });

  const BIG = '[{"n":9007199254740993,"m":[-9007199254740993],"d":123456789012345678901234567890}]';
  test.each([
    ['plain JSON', `{"kind":"inline","records":${BIG}}`],
    ['records sent as a string', `{"kind":"inline","records":${JSON.stringify(BIG)}}`],
    ['a source sent as a string', JSON.stringify(`{"kind":"inline","records":${BIG}}`)],
  ])('keep integers past 2^53 in %s', async (_, source) => {
    const dataset = await callWithText(server.url, agent.tenant, 'remember_dataset', `{"name":"t","source":${source}}`);
    expect(columnsOf(dataset)).toEqual(['n bigint', 'm array(bigint)', 'd decimal(38,0)']);
    expect(await agent.rows('select * from t')).toEqual([
      ['9007199254740993', ['-9007199254740993'], '123456789012345678901234567890'],
    ]);
  });

  test.each(['1', '9007199254740993'])('keep keys that JavaScript objects treat specially, beside %s', async (n) => {
    const source = `{"kind":"inline","records":[{"__proto__":"a","constructor":"b","n":${n}}]}`;
    const dataset = await callWithText(server.url, agent.tenant, 'remember_dataset', `{"name":"t","source":${source}}`);
    expect(columnsOf(dataset)).toEqual(['__proto__ varchar', 'constructor varchar', 'n bigint']);
  });

  test("keep an object that only resembles Cistern's stand-in for a long number", async () => {
    const row = [{ '$cistern.number': 'abc' }, { '$cistern.number': '1', more: 2 }];
    await agent.remember('t', [{ a: row[0], b: row[1] }]);
    expect(await agent.rows('select * from t')).toEqual([row]);
  });

  test('count long numbers toward the limit as they were written', async () => {
    const record = `{"text":"${'x'.repeat(1000)}","n":9007199254740993}`;
    const count = Math.floor((8 * 2 ** 20 - 1) / (record.length + 1));
    const args = `{"name":"t","source":{"kind":"inline","records":[${Array(count).fill(record)}]}}`;
    expect(await callWithText(server.url, agent.tenant, 'remember_dataset', args)).toMatchObject({ row_count: count });
  });

  test('are refused when a string hides endless nesting', async () => {
    const records = `[{"n":${'['.repeat(100_000)}${']'.repeat(100_000)}}]`;
    expect(await refusal(inline(records))).toMatchObject({ code: 'limit_exceeded' });
  });
});

describe('other inline data', () => {
  test('CSV keeps codes and scales', async () => {
    const dataset = await remember(csv('zip,price,day\n00501,1.50,2025-01-31\n'));
    expect(columnsOf(dataset)).toEqual(['zip varchar', 'price decimal(18,2)', 'day date']);
    expect(await agent.rows('select * from t')).toEqual([['00501', '1.50', '2025-01-31']]);
  });

  test('Arrow keeps its types', async () => {
    expect(columnsOf(await remember(arrow(tableToIPC(ARROW_TABLE))))).toEqual(['id bigint', 'city varchar']);
    expect(await agent.rows('select * from t order by id')).toEqual([
      [1, 'Oslo'],
      ['9007199254740993', null],
    ]);
  });

  test.each([
    ['text that is not base64', { ...arrow([]), data: 'not base64!' }],
    ['an Arrow stream that broke off', arrow(tableToIPC(ARROW_TABLE).slice(0, -20))],
    ['a ragged CSV row', csv('a,b\n1,2\n3,4,5\n6,7\n')],
    ['CSV with no data', { kind: 'inline', format: 'csv' }],
    ['a source with no records', { kind: 'inline' }],
    ['both records and data', { ...inline([{ n: 1 }]), data: 'n\n2\n' }],
    ['a record that is not an object', inline([{ n: 1 }, 2])],
    ['an unknown kind', { kind: 'file' }],
    ['an upload with no handle', { kind: 'upload_handle' }],
  ])('%s is refused, and nothing is written', async (_, source) => {
    expect((await refusal(source)).code).toMatch(/^(bad_data|invalid_argument)$/);
    expect(await listNames(agent)).toEqual([]);
  });

  test('is at most 8 MiB, counted in bytes', async () => {
    const line = `${'é'.repeat(511)}x\n`;
    const full = `${'n'.repeat(23)}\n${line.repeat(8191)}${'x'.repeat(999)}\n`;
    expect(Buffer.byteLength(full)).toBe(8 * 2 ** 20);
    const tooLarge = { code: 'limit_exceeded', hint: expect.stringContaining('start_large_upload') };
    expect(await refusal(csv(`n${full}`))).toMatchObject(tooLarge);
    expect(await refusal(inline([{ text: full }]))).toMatchObject(tooLarge);
    expect(await remember(csv(full), { options: { header: true } })).toMatchObject({ version: 1, row_count: 8192 });
  });
});

describe('an upload', () => {
  test('of Parquet is recognised by its bytes', async () => {
    const dataset = await remember(await agent.upload(await readFile(PARQUET)));
    expect(dataset.source).toBe('upload_handle');
    expect(dataset.row_count).toBeGreaterThan(0);
    expect(await agent.rows('select count(*) from t')).toEqual([[dataset.row_count]]);
  });

  test.each([
    ['CSV', 'id,city\n1,Oslo\n9007199254740993,\n'],
    ['gzipped TSV', gzipSync('id\tcity\n1\tOslo\n9007199254740993\t\n')],
    ['an Arrow file', tableToIPC(ARROW_TABLE, 'file')],
  ])('of %s is recognised by its bytes', async (_, body) => {
    await remember(await agent.upload(body));
    expect(await agent.rows('select * from t order by id')).toEqual([
      [1, 'Oslo'],
      ['9007199254740993', null],
    ]);
  });

  test('can be used again after an error, but not after a success', async () => {
    const source = await agent.upload('day\n01/03/2025\n');
    expect(await refusal(source)).toMatchObject({ code: 'bad_data', hint: expect.stringContaining('date_order') });
    const options = { date_order: 'dmy' };
    await agent.remember('taken', [{ n: 1 }]);
    expect(await refusal(source, { name: 'taken', options })).toMatchObject({ code: 'already_exists' });

    await remember(source, { options });
    expect(await agent.rows('select * from t')).toEqual([['2025-03-01']]);
    expect(await refusal(source, { mode: 'append', options })).toMatchObject({ code: 'not_found' });
  });

  test('can be used once its file has arrived', async () => {
    const { upload_handle: handle, presigned_url: link } = await agent.call('start_large_upload', { name: 't' });
    const source = { kind: 'upload_handle', handle };
    expect(await refusal(source)).toMatchObject({ code: 'not_found', hint: expect.stringContaining('PUT') });
    await fetch(link, { method: 'PUT', body: 'n\n1\n' });
    expect(await remember(source)).toMatchObject({ row_count: 1 });
  });

  test('that is empty or cut short is bad data, and the error shows no server path', async () => {
    for (const body of ['', (await readFile(PARQUET)).subarray(0, 500)]) {
      const error = await refusal(await agent.upload(body));
      expect(error.code).toBe('bad_data');
      expect(JSON.stringify(error)).not.toContain(server.privatePath);
    }
  });

  test.each(['absent', '../tables', 'x'.repeat(32)])('with the handle %s is not found', async (handle) => {
    expect(await refusal({ kind: 'upload_handle', handle })).toMatchObject({ code: 'not_found' });
  });
});

describe('modes', () => {
  test('create leaves an existing dataset alone', async () => {
    await agent.remember('t', [{ n: 1 }]);
    const error = await refusal(inline([{ n: 2 }]));
    expect(error).toMatchObject({ code: 'already_exists', hint: expect.stringContaining('replace') });
    expect(await agent.rows('select n from t')).toEqual([[1]]);
  });

  test('replace makes a new version with its own columns', async () => {
    const first = await agent.remember('t', [{ n: 1, gone: true }]);
    const second = await agent.remember('t', [{ n: 'one' }], { mode: 'replace' });
    expect(second).toMatchObject({ version: 2, row_count: 1, created_at: first.created_at });
    expect(await agent.rows('select * from t')).toEqual([['one']]);
    expect(await agent.rows('select * from "t@1"')).toEqual([[1, true]]);
  });

  test('a replace that fails keeps the old rows', async () => {
    await agent.remember('t', [{ n: 1 }]);
    await refusal(inline([{ n: 'x' }]), { mode: 'replace', types: { n: 'integer' } });
    expect(await agent.call('inspect_dataset', { name: 't' })).toMatchObject({ version: 1 });
    expect(await agent.rows('select * from t')).toEqual([[1]]);
  });

  test.each(['replace', 'append'])('%s creates a missing dataset, and says so', async (mode) => {
    const dataset = await agent.remember('t', [{ n: 1 }], { mode });
    expect(dataset).toMatchObject({ version: 1, warnings: [expect.stringMatching(/created/i)] });
  });
});

describe('types', () => {
  test.each([
    ['records', inline([{ zip: 501, price: 1.5 }])],
    ['CSV', csv('zip,price\n501,1.5\n')],
    ['Arrow', arrow(tableToIPC(tableFromArrays({ zip: Int32Array.of(501), price: Float64Array.of(1.5) })))],
  ])('set the columns of %s', async (_, source) => {
    const dataset = await remember(source, { types: { zip: 'text', price: 'numeric(10,2)' } });
    expect(columnsOf(dataset)).toEqual(['zip varchar', 'price decimal(10,2)']);
    expect(await agent.rows('select * from t')).toEqual([['501', '1.50']]);
  });

  test('never round', async () => {
    const error = await refusal(inline([{ price: 1 }, { price: 1.005 }]), { types: { price: 'decimal(10,2)' } });
    expect(error).toMatchObject({ code: 'bad_data', message: expect.stringContaining('Row 2, column "price"') });
    expect(await listNames(agent)).toEqual([]);
  });

  test.each([
    [{ amout: 'double' }, '"amount"'],
    [{ amount: 'dubble' }, 'double'],
  ])('%j is corrected', async (types, suggestion) => {
    const { code, message, hint } = await refusal(inline([{ amount: 1 }]), { types });
    expect([code, message + hint]).toEqual(['invalid_argument', expect.stringContaining(suggestion)]);
  });
});
