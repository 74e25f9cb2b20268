import { tableFromIPC } from 'apache-arrow';
import { readSheet } from 'read-excel-file/node';
import { describe, expect, test, vi } from 'vitest';
import { backend } from '../support/backend.ts';
import { csvRows, parquetTable } from '../support/exported.ts';
import { numbers } from '../support/numbers.ts';
import { useCistern } from '../support/server.ts';
import { runsAll } from '../support/usual.ts';

const server = useCistern();

const asText = (rows) => rows.map((row) => row.map((cell) => (cell === null ? null : String(cell))));

const recordRows = (records) => [Object.keys(records[0] ?? {}), ...asText(records.map(Object.values))];

function tableRows(table) {
  const columns = table.schema.fields.map((_, index) => [...table.getChildAt(index)]);
  const rows = Array.from({ length: table.numRows }, (_, index) => columns.map((column) => column[index]));
  return [table.schema.fields.map(({ name }) => name), ...asText(rows)];
}

/** The reader sizes its chunks by the clock, and on a busy machine shrinks them until its stack overflows. */
function sheetRows(bytes) {
  vi.useFakeTimers({ toFake: ['Date'] });
  return readSheet(bytes, { trim: false }).finally(() => vi.useRealTimers());
}

/** Each format's column names, then its rows as text. */
const READERS = {
  csv: csvRows,
  json: (bytes) => recordRows(JSON.parse(bytes.toString())),
  ndjson: (bytes) =>
    recordRows(
      bytes
        .toString()
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
    ),
  parquet: (bytes) => tableRows(parquetTable(bytes)),
  arrow: (bytes) => tableRows(tableFromIPC(bytes)),
  xlsx: async (bytes) => asText(await sheetRows(bytes)),
};

describe.each(Object.keys(READERS))('%s', (fmt) => {
  async function exported(agent, what) {
    const reply = await agent.download({ ...what, fmt });
    const [names, ...rows] = await READERS[fmt](reply.bytes);
    expect(reply).toMatchObject({ format: fmt, row_count: rows.length, size_bytes: reply.bytes.length });
    return { names, rows, warnings: reply.warnings };
  }

  // Every other format is converted from what Trino wrote, as CSV is.
  const repeatsCsv = backend.dialect === 'trino' && !['parquet', 'csv'].includes(fmt);

  test.skipIf(repeatsCsv && !runsAll)('keeps every row, in the order of ORDER BY', async () => {
    const agent = await server.agent();
    const count = fmt === 'xlsx' ? 20_000 : 400_000;
    // The factor shares no divisor with the count, so the ranks are a shuffle of 0 to count - 1.
    const shuffled = `SELECT n, n * 7919 % ${count} AS place FROM ${numbers(count)}`;
    await agent.call('derive_dataset', { new_name: 't', sql: shuffled });
    const sql = 'SELECT n FROM t ORDER BY place DESC';
    await agent.call('derive_dataset', { new_name: 'sorted', sql });
    for (const what of [{ sql }, { name: 'sorted' }]) {
      const { rows } = await exported(agent, what);
      expect(rows.length).toBe(count);
      expect(rows.findIndex(([n], index) => (n * 7919) % count !== count - 1 - index)).toBe(-1);
    }
  });

  test('keeps appended rows after the earlier ones', async () => {
    const agent = await server.agent();
    for (const n of [3, 1, 2]) await agent.remember('t', [{ n }], { mode: 'append' });
    expect((await exported(agent, { name: 't' })).rows).toEqual([['3'], ['1'], ['2']]);
  });

  test('keeps column names as given', async () => {
    const agent = await server.agent();
    const names = ['Order ID', 'say "hi", it\'s', 'a.b', '金額 (¥)', 'select', '100%', 'v1', 'exported', 'a\\b'];
    await agent.remember('t', [Object.fromEntries(names.map((name, index) => [name, index]))]);
    for (const what of [{ name: 't' }, { sql: 'SELECT * FROM t' }]) {
      expect(await exported(agent, what)).toMatchObject({ names, rows: [names.map((_, index) => String(index))] });
    }
    expect((await exported(agent, { sql: 'SELECT "Order ID" AS "My Total" FROM t' })).names).toEqual(['My Total']);
  });

  test('keeps both of two columns with one name, and says what it renamed', async () => {
    const { names, rows, warnings } = await exported(await server.agent(), { sql: 'SELECT 1 AS id, 2 AS id' });
    expect({ names, rows }).toEqual({ names: ['id', 'id_2'], rows: [['1', '2']] });
    expect(warnings.join()).toContain('id_2');
  });

  test('never shortens a cell', async () => {
    const agent = await server.agent();
    const text = 'long 🚀 '.repeat(fmt === 'xlsx' ? 4095 : 2 ** 17);
    await agent.remember('t', [{ text }]);
    expect((await exported(agent, { name: 't' })).rows[0][0] === text).toBe(true);
  });

  test('tells null from empty text', async () => {
    const agent = await server.agent();
    const records = [
      { a: '', b: null },
      { a: null, b: '' },
      { a: 'null', b: 'x' },
    ];
    await agent.remember('t', records);
    // This reader of sheets gives null for a cell of empty text.
    const read = (cell) => (fmt === 'xlsx' ? cell || null : cell);
    expect((await exported(agent, { name: 't' })).rows).toEqual(
      records.map((record) => Object.values(record).map(read)),
    );
  });

  test('writes a valid file for no rows', async () => {
    const agent = await server.agent();
    const sql = `SELECT n AS "Order ID", 'x' AS note FROM ${numbers(3)} WHERE n < 0`;
    await agent.call('derive_dataset', { new_name: 'nothing', sql });
    for (const what of [{ sql }, { name: 'nothing' }]) {
      expect(await exported(agent, what)).toMatchObject({
        names: fmt.endsWith('json') ? [] : ['Order ID', 'note'],
        rows: [],
      });
    }
  });

  test('gives an error, not a shorter file, when a late row fails', async () => {
    const agent = await server.agent();
    const sql = `SELECT CAST(CASE WHEN n < 300000 THEN '1' ELSE 'last' END AS integer) AS x FROM ${numbers(300_000)}`;
    expect(await agent.failure('export_dataset', { sql, fmt })).toMatchObject({ code: 'sql_error' });
  });
});

describe('text that a spreadsheet would run', () => {
  const FORMULAS = ['=1+1', '+1+1', '-1+1', '@SUM(A1)', '\t=1', '\r=1'];
  const HARMLESS = ['a=b', '-5', '-0.25', "'quoted"];
  const texts = [...FORMULAS, ...HARMLESS];

  async function exported(args) {
    const agent = await server.agent();
    await agent.remember(
      't',
      texts.map((text) => ({ '=name': text, amount: -1.5 })),
    );
    const { bytes, warnings } = await agent.download({ name: 't', ...args });
    return { table: await READERS[args.fmt](bytes), warnings };
  }

  const table = (name, cells) => [[name, 'amount'], ...cells.map((cell) => [cell, '-1.5'])];

  test('is escaped in CSV on request, and counted', async () => {
    expect(await exported({ fmt: 'csv', options: { escape_formulas: true } })).toEqual({
      table: table("'=name", [...FORMULAS.map((text) => `'${text}`), ...HARMLESS]),
      warnings: [expect.stringMatching(/^7 .*escape_formulas/)],
    });
  });

  test.each([
    { fmt: 'csv', options: { escape_formulas: false } },
    ...['json', 'ndjson', 'parquet', 'arrow', 'xlsx'].map((fmt) => ({ fmt })),
  ])('is unchanged with %j', async (args) => {
    expect(await exported(args)).toEqual({ table: table('=name', texts), warnings: [] });
  });
});

describe('an xlsx sheet', () => {
  async function sheet(sql) {
    const { bytes, warnings } = await (await server.agent()).download({ sql, fmt: 'xlsx' });
    return { rows: (await sheetRows(bytes)).slice(1), warnings };
  }

  test('has cells of numbers, booleans and dates', async () => {
    const sql = `SELECT 7 AS a, 999999999999999 AS b, CAST('-0.25' AS decimal(2,2)) AS c, CAST(1 AS double) / 3 AS d,
      CAST(NULL AS integer) AS e, false AS f, DATE '1900-03-01' AS g, TIMESTAMP '2025-03-01 06:00:00' AS h`;
    const dates = [new Date('1900-03-01T00:00:00Z'), new Date('2025-03-01T06:00:00Z')];
    expect(await sheet(sql)).toEqual({
      rows: [[7, 999999999999999, -0.25, 1 / 3, null, false, ...dates]],
      warnings: [],
    });
  });

  test('has instants in UTC, and says so', async () => {
    expect(await sheet("SELECT CAST('2025-03-01 08:00:00+02:00' AS timestamp with time zone) AS seen")).toEqual({
      rows: [[new Date('2025-03-01T06:00:00Z')]],
      warnings: [expect.stringMatching(/seen.*UTC/)],
    });
  });

  test.each([
    ['bigint', '1', '-1234567890123456'],
    ['decimal(20,2)', '1.50', '12345678901234.56'],
    ['double', '1.5', 'NaN'],
    ['date', '2025-03-01', '1900-02-28'],
    ['time', '06:00:00', '06:00:00.000001'],
    ['timestamp', '2025-03-01T06:00:00', '2025-03-01T06:00:00.000001'],
  ])('has a whole %s column as text when Excel would change one value', async (type, ...values) => {
    const agent = await server.agent();
    await agent.remember(
      't',
      values.map((odd) => ({ odd, n: 1 })),
      { types: { odd: type } },
    );
    const { bytes, warnings } = await agent.download({ name: 't', fmt: 'xlsx' });
    expect((await sheetRows(bytes)).slice(1)).toEqual(values.map((value) => [value, 1]));
    expect(warnings).toEqual([expect.stringMatching(/odd.*as text/)]);
  });

  test('escapes what XML cannot hold, and text that looks like an escape', async () => {
    const { rows } = await sheet("SELECT '<a>&' || chr(1) || '_x0041_x0042_ _x0043' || chr(65535) || '_x1080' AS text");
    expect(rows).toEqual([['<a>&\x01_x0041_x0042_ _x0043\uffff_x1080']]);
  });

  test('keeps the cells of a wide table in their rows', async () => {
    const offsets = Array.from({ length: 110 }, (_, index) => index);
    const { rows } = await sheet(
      `SELECT ${offsets.map((by) => `n + ${by} AS c${by}`)} FROM ${numbers(2100)} ORDER BY n`,
    );
    expect(rows.map(String)).toEqual(
      Array.from({ length: 2100 }, (_, row) => String(offsets.map((by) => row + 1 + by))),
    );
  });

  test('is refused past its last row', async () => {
    const agent = await server.agent();
    const rows = (count) => ({ sql: `SELECT n FROM ${numbers(count)}`, fmt: 'xlsx' });
    expect(await agent.call('export_dataset', rows(1_048_575))).toMatchObject({ row_count: 1_048_575 });
    expect(await agent.failure('export_dataset', rows(1_048_576))).toMatchObject({
      code: 'limit_exceeded',
      hint: expect.stringContaining('csv'),
    });
  });

  test('is refused for a cell that is too long, as Excel counts', async () => {
    const agent = await server.agent();
    await agent.remember('t', [{ fits: `${'🚀'.repeat(16_383)}x`, long: '🚀'.repeat(16_384) }]);
    expect(await agent.failure('export_dataset', { name: 't', fmt: 'xlsx' })).toMatchObject({
      code: 'limit_exceeded',
      message: expect.stringContaining('"long"'),
      hint: expect.stringContaining('csv'),
    });
  });
});

test.each([{}, { name: 't', sql: 'SELECT 1' }])('an export of %j is refused', async (what) => {
  const agent = await server.agent();
  await agent.remember('t', [{ n: 1 }]);
  expect(await agent.failure('export_dataset', what)).toMatchObject({ code: 'invalid_argument' });
});

describe('a download link', () => {
  async function link(n) {
    const agent = await server.agent();
    return new URL((await agent.call('export_dataset', { sql: `SELECT ${n} AS n`, fmt: 'csv' })).presigned_url);
  }

  /** Cistern's own links and those of S3 name their parameters differently. */
  function changed(url, parameter, change) {
    const copy = new URL(url);
    const [name, value] = [...copy.searchParams].find(([key]) => parameter.test(key));
    copy.searchParams.set(name, change(value));
    return copy;
  }

  test('is refused once any part of it is changed', async () => {
    const [mine, other] = [await link(1), await link(2)];
    for (const url of [
      changed(mine, /signature$/i, (value) => (value.startsWith('0') ? '1' : '0') + value.slice(1)),
      changed(mine, /expires$/i, (value) => String(Number(value) + 1)),
      new URL(other.pathname + mine.search, mine),
      new URL(mine.pathname, mine),
    ]) {
      expect((await fetch(url)).status, String(url)).toBe(403);
    }
    expect(await (await fetch(mine)).text()).toBe('n\n1\n');
  });

  test('cannot overwrite its file', async () => {
    const url = await link(1);
    expect((await fetch(url, { method: 'PUT', body: 'n\n2\n' })).ok).toBe(false);
    expect(await (await fetch(url)).text()).toBe('n\n1\n');
  });
});
