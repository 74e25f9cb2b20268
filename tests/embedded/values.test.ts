import { expect, test } from 'vitest';
import { useCistern } from '../support/server.ts';

const server = useCistern();

test.each([
  ["'infinity'::DATE", 'date', 'Infinity'],
  ["'-infinity'::TIMESTAMPTZ", 'timestamp with time zone', '-Infinity'],
  ["TIME '24:00:00'", 'time', '24:00:00'],
  ["'2024-01-01 00:00:01'::TIMESTAMP_S", 'timestamp', '2024-01-01T00:00:01'],
  ['255::UTINYINT', 'integer', 255],
  ['18446744073709551615::UBIGINT', expect.stringMatching(/^decimal/), '18446744073709551615'],
  ["'b'::ENUM('a', 'b')", 'varchar', 'b'],
  ['[1, 2]::INTEGER[2]', 'array(integer)', [1, 2]],
  ["{'__proto__': 0.1::REAL}", 'row(__proto__ real)', JSON.parse('{"__proto__": 0.1}')],
  ['NULL', 'varchar', null],
])('%s is alike in a preview, a dataset and an export', async (value, type, json) => {
  const agent = await server.agent();
  const sql = `SELECT ${value} AS v`;
  await agent.call('derive_dataset', { new_name: 't', sql });
  for (const reply of [await agent.send('query_memory', { sql }), await agent.send('recall_dataset', { name: 't' })]) {
    const { column_types, rows } = JSON.parse(reply.content[0].text);
    expect({ column_types, rows }).toEqual({ column_types: [type], rows: [[json]] });
  }
  expect(JSON.parse((await agent.download({ sql, fmt: 'json' })).bytes.toString())).toEqual([{ v: json }]);
});

test('only a sum that passes 64 bits becomes a decimal', async () => {
  const agent = await server.agent();
  const sql = 'SELECT sum(9223372036854775807) AS large, sum(range) AS small FROM range(3)';
  const expected = { column_types: ['decimal(38,0)', 'bigint'], rows: [['27670116110564327421', 3]] };
  expect(await agent.call('query_memory', { sql })).toMatchObject(expected);
  await agent.call('derive_dataset', { new_name: 't', sql });
  expect(await agent.call('recall_dataset', { name: 't' })).toMatchObject(expected);
});

test('a type that no result can hold is an error that says to cast it', async () => {
  const error = await (await server.agent()).failure('query_memory', { sql: 'SELECT get_type(1) AS kind' });
  expect(error).toMatchObject({ code: 'sql_error', message: expect.stringContaining('"kind"') });
  expect(error.hint).toContain('CAST');
});
