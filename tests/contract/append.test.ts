import { tableFromArrays, tableToIPC } from 'apache-arrow';
import { beforeEach, expect, test } from 'vitest';
import { type Agent, inline } from '../support/agent.ts';
import { columnsOf, csv } from '../support/datasets.ts';
import { callWithText } from '../support/raw.ts';
import { useCistern } from '../support/server.ts';

const server = useCistern();
let agent: Agent;
beforeEach(async () => {
  agent = await server.agent();
});

const appending = (source, args = {}) => ({ name: 't', mode: 'append', source, ...args });
const append = (source, args?) => agent.call('remember_dataset', appending(source, args));
const values = async (from = 't') => (await agent.rows(`select x from ${from} order by id`)).map(([x]) => x);

test.each([
  ['double', 1.5, 30, 'double', [1.5, 30]],
  ['integer', 30, 30.5, 'double', [30, 30.5]],
  ['bigint', 30, 30.5, 'double', [30, 30.5]],
  ['integer', 30, 3_000_000_000, 'bigint', [30, 3_000_000_000]],
  ['bigint', '9007199254740993', 0.5, 'decimal(20,1)', ['9007199254740993.0', '0.5']],
  ['decimal(4,2)', '1.50', 12345.25, 'decimal(7,2)', ['1.50', '12345.25']],
  ['decimal(4,2)', '1.50', 0.125, 'decimal(5,3)', ['1.500', '0.125']],
  ['date', '2025-01-02', '2025-01-02T03:04:05', 'timestamp', ['2025-01-02T00:00:00', '2025-01-02T03:04:05']],
  ['date', '2025-01-02', null, 'date', ['2025-01-02', null]],
  ['varchar', 'a', '2025-01-02', 'varchar', ['a', '2025-01-02']],
  ['array(bigint)', [1], [], 'array(bigint)', [[1], []]],
  ['array(bigint)', [1], [0.5], 'array(double)', [[1], [0.5]]],
])('a %s column holding %j takes %j as %s', async (type, first, second, widened, expected) => {
  await agent.remember('t', [{ id: 1, x: first }], { types: { x: type } });
  const dataset = await append(inline([{ id: 2, x: second }]));
  expect(dataset).toMatchObject({ version: 2, row_count: 2, schema: [{ name: 'id' }, { name: 'x', type: widened }] });
  expect(dataset.warnings).toEqual(type === widened ? [] : [expect.stringContaining('"x')]);
  expect(await values()).toEqual(expected);
  expect(await values('"t@1"')).toEqual([first]);
});

test('an integer past 2^53 is not rounded into a double column', async () => {
  await agent.remember('t', [{ id: 1, x: 0.5 }]);
  const source = '{"kind":"inline","records":[{"id":2,"x":9007199254740993}]}';
  await callWithText(server.url, agent.tenant, 'remember_dataset', `{"name":"t","mode":"append","source":${source}}`);
  expect(await values()).toEqual(['0.5', '9007199254740993.0']);
});

test('columns match by name: reordered, missing and new', async () => {
  await agent.remember('t', [{ id: 1, a: 'a1', b: 'b1' }]);
  await append(inline([{ B: 'b2', a: 'a2', id: 2 }]));
  expect((await append(inline([{ c: true, id: 3 }]))).warnings).toEqual([expect.stringContaining('"c"')]);
  const dataset = await append(inline([{ id: 4.5, d: [1], b: null }]));
  expect(columnsOf(dataset)).toEqual(['id double', 'a varchar', 'b varchar', 'c boolean', 'd array(bigint)']);
  expect(await agent.rows('select * from t order by id')).toEqual([
    [1, 'a1', 'b1', null, null],
    [2, 'a2', 'b2', null, null],
    [3, null, null, true, null],
    [4.5, null, null, null, [1]],
  ]);
});

test('all-null columns, empty lists and objects take their types from later rows', async () => {
  await agent.remember('t', [{ id: 1, x: null, list: [], nested: { a: 1 } }]);
  await append(inline([{ id: 2, x: null }]));
  const dataset = await append(inline([{ id: 3, x: 7, list: ['2025-01-02'], nested: { b: 'new' } }]));
  expect(columnsOf(dataset)).toEqual(['id bigint', 'x bigint', 'list array(date)', 'nested row(a bigint, b varchar)']);
  expect(await agent.rows('select * from t order by id')).toEqual([
    [1, null, [], { a: 1, b: null }],
    [2, null, null, null],
    [3, 7, ['2025-01-02'], { a: null, b: 'new' }],
  ]);
});

test('tags and the description are kept', async () => {
  const labels = { tags: ['sales', 'eu'], description: 'Orders' };
  await agent.remember('t', [{ id: 1 }], labels);
  const dataset = await append(inline([{ id: 2 }]));
  expect([dataset.tags.toSorted(), dataset.description]).toEqual([['eu', 'sales'], 'Orders']);
  expect((await append(inline([{ id: 3 }]), { tags: ['eu', 'new'] })).tags.toSorted()).toEqual(['eu', 'new', 'sales']);
});

test('CSV text stays as written in a varchar column', async () => {
  await agent.remember('t', [{ id: 1, x: 'a' }]);
  await append(csv('id,x\n2,00501\n'));
  await append(csv('id,x\n3,1.50\n'));
  await append(await agent.upload('x,id\n1e3,4\n'));
  await append(await agent.upload('id,x\n5,01/03/2025\n'));
  expect(await values()).toEqual(['a', '00501', '1.50', '1e3', '01/03/2025']);
});

test('every format goes into one dataset', async () => {
  await agent.remember('t', [{ id: 1, x: 0.5 }]);
  await append(csv('2,30\n'), { options: { header: false } });
  const bytes = tableToIPC(tableFromArrays({ x: Int8Array.of(7), id: Int32Array.of(3) }));
  await append({ kind: 'inline', format: 'arrow_ipc_b64', data: Buffer.from(bytes).toString('base64') });
  const parquet = await agent.download({ sql: 'select 8.25 as x, 4 as id', fmt: 'parquet' });
  expect(columnsOf(await append(await agent.upload(parquet.bytes)))).toEqual(['id bigint', 'x double']);
  expect(await values()).toEqual([0.5, 30, 7, 8.25]);
});

test('no rows change no rows', async () => {
  await agent.remember('t', [{ id: 1, x: 1 }]);
  expect(await append(inline([]))).toMatchObject({ row_count: 1 });
  expect(await append(csv('id,x\n'))).toMatchObject({ row_count: 1 });
  expect(await values()).toEqual([1]);
});

test('a signed amount joins its column, and a phone number does once the hint is followed', async () => {
  await agent.remember('t', [{ amount: 1, phone: 4155550100 }]);
  const append = (source) => ({ name: 't', mode: 'append', source });
  await agent.call('remember_dataset', append(csv('amount,phone\n+1500000000,5550101\n')));
  await agent.call('remember_dataset', append(inline([{ amount: '+2500000000', phone: 5550102 }])));
  const withPlus = append(csv('amount,phone\n2,+14155550123\n'));
  for (const types of [undefined, { phone: 'varchar' }]) {
    const { hint } = await agent.failure('remember_dataset', { ...withPlus, types });
    expect(hint).toContain('update_dataset with "types": {"phone":"varchar"}');
  }
  await agent.call('update_dataset', { name: 't', types: { phone: 'varchar' } });
  await agent.call('remember_dataset', withPlus);
  expect(await agent.rows('SELECT amount, phone FROM t ORDER BY amount')).toEqual([
    [1, '4155550100'],
    [2, '+14155550123'],
    [1500000000, '5550101'],
    [2500000000, '5550102'],
  ]);
});

test.each([
  ['records', inline([{ x: 2, fresh: 1 }, { x: 'abc' }]), /Row 2, column "x": "abc"/],
  ['a nested value', inline([{ items: [{ n: 2 }] }, { items: [{ n: true }] }]), /Row 2, column "items\[\]\.n"/],
  ['CSV', csv('id,x\n2,2\n3,abc\n'), /(Line 3|Row 2), column "x": "abc"/],
  ['a phone number in records', inline([{ x: '+5' }, { x: '1415555012' }, { x: '+1415555012' }]), /Row 3, column "x"/],
  ['a phone number', csv('id,x\n2,+14155550123\n'), /(Line 2|Row 1), column "x": "\+14155550123"/],
  ['a code with leading zeros', csv('id,x\n2,007\n'), /(Line 2|Row 1), column "x": "007"/],
])('a misfit in %s names its row and column, and nothing is written', async (_, source, message) => {
  await agent.remember('t', [{ id: 1, x: 1, items: [{ n: 1 }] }]);
  const before = await agent.call('inspect_dataset', { name: 't' });
  const error = await agent.failure('remember_dataset', appending(source, { tags: ['new'] }));
  expect(error).toMatchObject({ code: 'bad_data', message: expect.stringMatching(message) });
  expect(await agent.call('inspect_dataset', { name: 't' })).toEqual(before);
  expect(await values()).toEqual([1]);
});
