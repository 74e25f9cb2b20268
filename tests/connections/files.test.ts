import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { reading, typesOf, useFolder, writeFiles } from '../support/connections.ts';
import { useCistern } from '../support/server.ts';

const root = useFolder();
const server = useCistern({ CISTERN_CONNECT: `files=${root}` });

async function given(files, args = {}, below = '') {
  const [folder, agent] = [randomUUID(), await server.agent()];
  writeFiles(join(root, folder), files);
  const request = reading('files', folder + below, args);
  return {
    agent,
    folder,
    request,
    read: async () => ({ ...(await agent.call('remember_dataset', request)), rows: await agent.rows('FROM t') }),
    fail: () => agent.failure('remember_dataset', request),
  };
}

test('files of any format become one table, by column name and in the order of their names', async () => {
  const maker = await server.agent();
  const made = async (fmt, id) => (await maker.download({ fmt, sql: `SELECT ${id} AS ID, 2.5 AS amount` })).bytes;
  const { read, folder } = await given({
    'm1.csv': 'Sales\n\nid;amount\n1;1,25\n2;3,50\nTotal;4,75\n',
    'm2.csv.gz': gzipSync('amount,id,note\n7,3,late\n'),
    'm3.xlsx': await made('xlsx', 4),
    'm4.json': '[{"id": 5, "amount": 0.125}]',
    'm10.parquet': await made('parquet', 6),
    _SUCCESS: '',
    '.m1.csv.crc': 'x',
    '_temporary/0.csv': 'id\n99\n',
    '~$m3.xlsx': 'lock',
    'README.txt': 'What this is',
    'scan.pdf': '%PDF-1',
  });
  const dataset = await read();
  expect(dataset).toMatchObject({ source: 'connection', source_ref: `files/${folder}`, read_at: expect.any(String) });
  expect(dataset.rows).toEqual([
    [1, '1.250', null],
    [2, '3.500', null],
    [3, '7.000', 'late'],
    [4, '2.500', null],
    [5, '0.125', null],
    [6, '2.500', null],
  ]);
  expect(dataset.warnings.join('\n')).toMatch(/Passed over.*README.txt.*_SUCCESS.*scan.pdf/);
  expect(dataset.warnings.join('\n')).toMatch(/In "[^"]*m1.csv": .*Total/);
});

test('partitions are columns, typed by all the paths, and the file is named on request', async () => {
  const { read, folder } = await given(
    {
      'year=2025/month=12/day=2025-12-31/city=S%C3%A3o%20Paulo/a.csv': 'n\n1\n',
      'year=2026/month=01/day=2026-01-01/city=__HIVE_DEFAULT_PARTITION__/a.csv': 'n\n2\n',
    },
    { file_column: 'file' },
  );
  const dataset = await read();
  expect(typesOf(dataset)).toEqual({
    n: 'bigint',
    year: 'bigint',
    month: 'varchar',
    day: 'date',
    city: 'varchar',
    file: 'varchar',
  });
  expect(dataset.rows.map((row) => row.slice(0, -1))).toEqual([
    [1, 2025, '12', '2025-12-31', 'São Paulo'],
    [2, 2026, '01', '2026-01-01', null],
  ]);
  expect(dataset.rows[0].at(-1)).toBe(`${folder}/year=2025/month=12/day=2025-12-31/city=S%C3%A3o%20Paulo/a.csv`);
});

test.each([
  ['dates that a later file settles', ['d\n01/02/2026\n', 'd\n13/02/2026\n'], ['2026-02-01', '2026-02-13']],
  ['codes that a later file shows', ['zip\n12345\n', 'zip\n00501\n'], ['12345', '00501']],
  ['numbers that a later file settles', ['v,k\n1.234,a\n', 'v,k\n"1.234,50",b\n'], ['1234.0', '1234.5']],
  ['a phone number after numbers', ['tel\n5550100\n', 'tel\n+14155550123\n'], ['5550100', '+14155550123']],
  ['codes after decimals', ['zip\n1.5\n', 'zip\n00501\n'], ['1.5', '00501']],
  ['versions that a later file shows', ['version\n1.9\n', 'version\n1.9\n1.10\n'], ['1.9', '1.9', '1.10']],
  ['a month with only placeholders', ['v,k\nN/A,a\n', 'v,k\n2,b\n'], [null, 2]],
  ['a placeholder that is text', ['land,k\nNA,1\n', 'land,k\nDE,2\n'], ['NA', 'DE']],
  ['a file with only its header', ['v,k\n', 'v,k\n2,b\n'], [2]],
])('%s', async (_, [a, b], firsts) => {
  const { rows } = await (await given({ 'a.csv': a, 'b.csv': b })).read();
  expect(rows.map(([first]) => first)).toEqual(firsts);
});

test.each([
  ['id,amount\n3,4\n4,oops\n', /b\.csv": Line 3, column "amount": "oops"/, 'types'],
  ['id,amount\n3,4\n4,5,6\n5,6\n', /b\.csv": Line 3 has 3 values/, 'bad_rows'],
  ['id,Amount EUR\n3,4\n', /b\.csv": The file lacks "amount" and brings "Amount EUR"/, '{"Amount EUR":"amount"}'],
  ['No data for this period\n', /b\.csv": It shares no column/, 'glob'],
  ['{"version": 1}', /b\.csv": It shares no column/, 'glob'],
  ['PAR1\x15\x00 and no more', /b\.csv": The Parquet file is damaged/, 'glob'],
])('an error names the file and the line: %j', async (second, message, hint) => {
  const { fail } = await given({ 'a.csv': 'id,amount\n1,2\n', 'b.csv': second });
  expect(await fail()).toEqual({
    code: 'bad_data',
    message: expect.stringMatching(message),
    hint: expect.stringContaining(hint),
  });
});

test('types and rename hold for the files that have the column', async () => {
  const files = { 'm=01/a.csv': 'id,amount\n1,2\n', 'm=02/b.csv': 'id,Sum,zip\n2,3,10\n' };
  const args = { types: { zip: 'varchar', m: 'integer' }, options: { rename: { Sum: 'amount' } } };
  expect((await (await given(files, args)).read()).rows).toEqual([
    [1, 2, null, 1],
    [2, 3, '10', 2],
  ]);
  expect((await (await given(files, { ...args, types: { zap: 'varchar' } })).fail()).hint).toContain('"zip"');
});

test('columns and where choose among the files and their partitions', async () => {
  const files = { 'y=1/a.csv': 'id,city,x\n1,Oslo,1\n2,Rome,2\n', 'y=2/a.csv': 'id,city,x\n3,Oslo,text\n4,Oslo,\n' };
  const { read } = await given(files, { columns: ['Y', 'id'], where: "city = 'Oslo' AND id <> 4" });
  expect((await read()).rows).toEqual([
    [1, 1],
    [2, 3],
  ]);
});

test.each([
  ['/*.csv', [1, 2]],
  ['/**/*.csv', [1, 2, 4, 3]],
  ['/{a,old/c}.csv', [1, 3]],
  ['/[b-z].???', [2]],
  ['/old [1]', [4]],
  ['/o*/', [4, 3]],
])('%s means the files %j', async (glob, ids) => {
  const files = { 'a.csv': 'id\n1\n', 'B.CSV': 'id\n2\n', 'old/c.csv': 'id\n3\n', 'old [1]/d.csv': 'id\n4\n' };
  expect((await (await given(files, {}, glob)).read()).rows.flat()).toEqual(ids);
});

test('a second download of one file is named, and the folder of a Delta table is refused', async () => {
  const { warnings } = await (await given({ 'jan.csv': 'n\n1\n', 'jan (1).csv': 'n\n1\n' })).read();
  expect(warnings.join()).toMatch(/very same.*jan \(1\)\.csv/);
  for (const glob of ['', '/*.csv']) {
    const { fail } = await given({ 'a.csv': 'n\n1\n', '_delta_log/0.json': '{}' }, {}, glob);
    expect((await fail()).message).toContain('Delta');
  }
});

test('a preview stores nothing, and an append copies the rows once', async () => {
  const { agent, request } = await given({ 'a.csv': 'n\n1\n', 'b.csv': 'n\n2\n' });
  expect(await agent.call('remember_dataset', { ...request, preview: true })).toMatchObject({
    rows: [[1], [2]],
    total_rows: 2,
  });
  await agent.remember('t', [{ n: 0, other: 'x' }]);
  expect(await agent.call('remember_dataset', { ...request, mode: 'append' })).toMatchObject({
    row_count: 3,
    read_at: null,
  });
  expect((await agent.call('refresh_dataset', { name: 't' })).warnings.join()).toContain('no connection');
});

test('discovery lists folders and files, searched and paged', async () => {
  const names = Array.from({ length: 130 }, (_, index) => `day${1000 + index}.csv`);
  const { agent, folder } = await given(
    Object.fromEntries([...names, 'a.pdf', '_SUCCESS'].map((name) => [name, 'n\n1\n'])),
  );
  const first = await agent.call('discover_reference_data', { search: folder });
  const second = await agent.call('discover_reference_data', { search: folder, cursor: first.next_cursor });
  expect(first.connections).toMatchObject([{ name: 'files', kind: 'file', table_count: 131 }]);
  expect([first, second].flatMap(({ connections }) => connections[0].tables.map(({ name }) => name))).toEqual(
    ['', ...names].map((name) => `${folder}/${name}`),
  );
  expect([first.truncated, second.truncated, second.next_cursor]).toEqual([true, false, null]);
});

test('an open date is read as the files with its delimiter agree, and refused where they do not', async () => {
  const files = {
    'de.csv': 'id;d\n1;13.01.2026\n',
    'us1.csv': 'id,d\n2,01/02/2026\n',
    'us2.csv': 'id,d\n3,02/25/2026\n',
  };
  expect((await (await given(files)).read()).rows[1]).toEqual([2, '2026-01-02']);
  const { fail } = await given({ ...files, 'uk.csv': 'id,d\n4,25/02/2026\n' });
  expect((await fail()).message).toMatch(/us1.csv": Column "d" is ambiguous/);
});

test('an encoding is for the files that are not UTF-8', async () => {
  const files = { 'a.csv': 'id,city\n1,Łódź\n', 'b.csv': Buffer.from('id,city\n2,\xa3\xf3d\x9f\n', 'latin1') };
  const { rows } = await (await given(files, { options: { encoding: 'windows-1250' } })).read();
  expect(rows.map(([, city]) => city)).toEqual(['Łódź', 'Łódź']);
});
