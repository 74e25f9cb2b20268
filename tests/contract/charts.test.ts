import { createCanvas, loadImage } from '@napi-rs/canvas';
import { describe, expect, test } from 'vitest';
import { FIGURE_KEY } from '../../src/charts/figure.ts';
import { marksOf } from '../../src/charts/marks.ts';
import { specOf } from '../../src/charts/spec.ts';
import { textsOf } from '../../src/charts/table.ts';
import { numbers } from '../support/numbers.ts';
import { useCistern } from '../support/server.ts';

const server = useCistern({ TZ: 'America/Los_Angeles' });

async function chart(sql, args = {}, agent = undefined) {
  const result = await (agent ?? (await server.agent())).send('chart_dataset', { sql, ...args });
  expect(
    result.content.map(({ type }) => type),
    result.content[0].text,
  ).toEqual(['text', 'image']);
  const figure = result._meta[FIGURE_KEY];
  const reply = JSON.parse(result.content[0].text);
  const table = figure.rows.map((_, row) => textsOf(figure, row));
  return {
    ...reply,
    said: reply.warnings.join(' '),
    figure,
    table,
    png: Buffer.from(result.content[1].data, 'base64'),
  };
}

const values = (rows, columns) => `SELECT * FROM (VALUES ${rows}) AS t(${columns})`;
const total = (table, column) => table.reduce((sum, row) => sum + Number(row[column]), 0);

async function pixelsOf(png) {
  const image = await loadImage(png);
  const context = createCanvas(image.width, image.height).getContext('2d');
  context.drawImage(image, 0, 0);
  return new Uint32Array(context.getImageData(0, 0, image.width, image.height).data.buffer);
}

test('the picture follows a small reply, its link gives the same, and an erasure ends that', async () => {
  const agent = await server.agent();
  await agent.remember('orders', [
    { region: 'north', amount: 30 },
    { region: 'south', amount: 10 },
  ]);
  const drawn = await chart('SELECT region, amount, region AS r FROM orders', { series: 'r' }, agent);
  expect(drawn).toMatchObject({ kind: 'bar', x: 'region', y: 'amount', series: 'r', row_count: 2, warnings: [] });
  const pixels = await pixelsOf(drawn.png);
  const [blue, orange] = [0xffb27200, 0xff009fe6].map((colour) => pixels.filter((pixel) => pixel === colour).length);
  expect(blue / orange).toBeCloseTo(3, 0);

  const response = await fetch(drawn.chart_url);
  expect(response.headers.get('content-type')).toBe('image/png');
  expect(Buffer.from(await response.arrayBuffer()).equals(drawn.png)).toBe(true);
  await agent.call('forget_dataset', { name: 'orders', purge: true });
  expect((await fetch(drawn.chart_url)).status).toBe(404);
});

test.each([
  ["(DATE '2025-01-01', 'a', 1), (DATE '2025-01-02', 'a', 2)", 'd, s, n', ['line', 'd', 'n', 's']],
  ["('2025-02', 1), ('2025-01', 2)", 'm, n', ['line', 'm', 'n', null]],
  ['(2024, 1), (2025, 2)', 'year, n', ['line', 'year', 'n', null]],
  ["(1, 'Ann', 'a@x', 5), (2, 'Bo', 'b@x', 6)", 'id, name, mail, n', ['bar', 'name', 'n', null]],
  ["('a'), ('a')", 's', ['bar', 's', null, null]],
  ['(1.5, 2), (2.5, 3)', 'a, b', ['scatter', 'a', 'b', null]],
  ['(1.5), (2.5)', 'a', ['histogram', 'a', null, null]],
])('it chooses for %s', async (rows, columns, expected) => {
  const { kind, x, y, series } = await chart(values(rows, columns));
  expect([kind, x, y, series]).toEqual(expected);
});

describe('it says what it changed', () => {
  test('sums, nulls and NaN', async () => {
    const rows = "('a', 1e0), ('a', 2e0), (NULL, 4e0), ('b', NULL), ('c', CAST('NaN' AS double))";
    const { table, said } = await chart(values(rows, 'k, n'));
    expect(table.toSorted()).toEqual([
      ['(null)', '4'],
      ['a', '3'],
    ]);
    expect(said).toMatch(/Left out: 2 rows whose "n" is null, NaN.*A null "k".*"n" is summed/);
  });

  test('many series are folded in an area, and nothing is lost', async () => {
    const sql = `SELECT n % 60 AS k, 's' || CAST(n % 50 AS varchar) AS s, 1 AS v FROM ${numbers(3000)}`;
    const { table, said, figure } = await chart(sql, { kind: 'area' });
    expect(figure.dimensions[2].labels.at(-1)).toBe('Other (43)');
    expect(total(table, 1)).toBe(3000);
    expect(said).toContain('43 values of "s" are summed as "Other"');
  });

  test('too many bars or lines are left out and never added up, and the extremes stay', async () => {
    const bars = await chart(`SELECT 'k' || CAST(n AS varchar) AS k, 49 + n AS mean FROM ${numbers(100)}`);
    expect(bars.table.map(([, mean]) => Number(mean)).sort((a, b) => a - b)).toEqual([
      50,
      ...Array.from({ length: 39 }, (_, at) => 111 + at),
    ]);
    expect(bars.warnings).toEqual([expect.stringContaining('Left out: 60 values of "k"')]);

    const sql = `SELECT n % 10 AS day, 's' || CAST(n - n % 10 AS varchar) AS s, n - n % 10 AS v FROM ${numbers(609)} WHERE n >= 10`;
    for (const [kind, drawn] of [
      ['line', 50],
      ['bar', 7],
    ]) {
      const { table, said } = await chart(sql, { kind });
      expect(table).toHaveLength(drawn * 10);
      expect(table.filter(([, v, s]) => s !== `s${v}`)).toEqual([]);
      expect(table.map(([, v]) => v)).toEqual(expect.arrayContaining(['10', '600']));
      expect(said).toContain(`Left out: ${60 - drawn} values of "s"`);
    }
  });

  test('bars stand side by side, or it says that they are stacked', async () => {
    const barsOf = (count) =>
      chart(`SELECT n - n % 4 AS day, 'r' || CAST(n % 4 AS varchar) AS r, 60 AS share FROM ${numbers(count)}`, {
        kind: 'bar',
      });
    const heightOf = ({ figure }) => Math.max(...marksOf(figure).map(({ y }) => y));
    const [few, many] = [await barsOf(320), await barsOf(400)];
    expect([heightOf(few), few.said]).toEqual([60, '']);
    expect([heightOf(many), many.said]).toEqual([240, expect.stringContaining('stacked')]);
  });

  test("a heatmap's bins have the mean, and their width is given", async () => {
    const { table, said, figure } = await chart(`SELECT n AS day, 'Oslo' AS city, 20 AS degrees FROM ${numbers(367)}`, {
      kind: 'heatmap',
    });
    expect(new Set(table.map(([, , degrees]) => degrees))).toEqual(new Set(['20']));
    expect([figure.dimensions[2].name, said]).toEqual(['mean degrees', expect.stringContaining('cells of 10.')]);
  });

  test('stale rows, on the picture too', async () => {
    const agent = await server.agent();
    await agent.remember('raw', [{ k: 'a', n: 1 }]);
    await agent.call('derive_dataset', { new_name: 'copy', sql: 'SELECT * FROM raw' });
    await agent.remember('raw', [{ k: 'b', n: 2 }], { mode: 'append' });
    const { figure, warnings } = await chart('SELECT * FROM copy', {}, agent);
    expect([figure.notes, warnings]).toEqual(Array(2).fill([expect.stringContaining('stale')]));
  });

  test.each(['line', 'area', 'bar', 'scatter'])('a large %s keeps its extremes', async (kind) => {
    const sql = `SELECT n, CASE n WHEN 4321 THEN 900 WHEN 17001 THEN -900 ELSE n % 97 END AS v FROM ${numbers(20_000)}`;
    const { table, said, row_count } = await chart(sql, { kind, x: 'n' });
    expect(row_count).toBe(20_000);
    expect(table.length).toBeLessThan(4100);
    expect(table.map((row) => row.slice(0, 2).join())).toEqual(expect.arrayContaining(['4321,900', '17001,-900']));
    expect(said).toContain('20,000 points are thinned');
  });

  test('bins count every row, and a value on an edge starts its bin', async () => {
    const histogram = await chart(values('(0.0), (0.3), (0.3), (4.0)', 'v'));
    expect(histogram.table).toContainEqual(['0.3 to under 0.4', '2']);
    const heatmap = await chart(`SELECT n AS a, n % 500 AS b FROM ${numbers(9000)}`, { kind: 'heatmap' });
    expect(total(heatmap.table, 2)).toBe(9000);
    expect(heatmap.said).toContain('9,000 rows are binned');
  });
});

test.each([
  ["('Mar', 3), ('Jan', 1), ('Feb', 2)", ['Jan', 'Feb', 'Mar']],
  ["('Q1 2026', 3), ('Q4 2025', 2), ('Q1 2025', 1)", ['Q1 2025', 'Q4 2025', 'Q1 2026']],
  ["('2025-W10', 3), ('2025-W01', 1), ('2025-W2', 2)", ['2025-W01', '2025-W2', '2025-W10']],
  ['(202601, 2), (202512, 1)', ['2025-12-01', '2026-01-01']],
])('the periods %s follow time', async (rows, expected) => {
  const { table, warnings } = await chart(values(rows, 'month, n'), { kind: 'line' });
  expect([table.map(([period]) => period), warnings]).toEqual([expected, []]);
});

test("a query's own order stands, and a line through other text says that it has none", async () => {
  const sorted = await chart(`${values("('Jan', 2), ('Dec', 1)", 'month, n')} ORDER BY n`, { kind: 'line' });
  expect([sorted.table.map(([month]) => month), sorted.said]).toEqual([['Dec', 'Jan'], '']);
  expect((await chart(values("('b', 2), ('a', 1)", 'step, n'), { kind: 'line' })).said).toContain('does not sort');
});

test('times are exact, in order and in UTC', async () => {
  const at = (text) => `CAST('${text}' AS timestamp with time zone)`;
  const { table } = await chart(
    values(`(${at('2025-03-09 03:00:00.25+01:00')}, 1), (${at('1969-12-31 23:59:59+00:00')}, 2)`, 't, n'),
  );
  expect(table).toEqual([
    ['1969-12-31T23:59:59Z', '2'],
    ['2025-03-09T02:00:00.25Z', '1'],
  ]);
});

test.each(['bar', 'line', 'area', 'scatter', 'histogram', 'heatmap'])('a %s of no rows says so', async (kind) => {
  const { said, row_count } = await chart("SELECT 1 AS a, 2 AS b, 'c' AS c WHERE 1 = 0", { kind });
  expect([row_count, said]).toEqual([0, expect.stringContaining('no rows')]);
});

test('each script is drawn in its own letters, and one without a font is named', async () => {
  const agent = await server.agent();
  const titled = (title) => chart('SELECT 1 AS n', { title }, agent);
  for (const [one, other] of ['αβ', 'бж', 'بع', 'אש', 'कम', 'กข', '这们', '臺灣', 'あア', '한글']) {
    // Characters that a font lacks would be drawn as the same box.
    const [first, second] = [await titled(one), await titled(other)];
    expect(first.png.equals(second.png), one).toBe(false);
    expect(first.said + second.said).not.toContain('fonts');
  }
  expect((await titled('த')).said).toContain('fonts lack some characters, such as த');
});

test.each([
  [{ y: 'n,m' }, 'invalid_argument', /To draw several/],
  [{ y: ['n', 'm'] }, 'invalid_argument', /To draw several/],
  [{ x: 'regoin' }, 'invalid_argument', /Did you mean "region"/],
  [{ kind: 'line', y: 'region' }, 'invalid_argument', /is a number, but "region" is varchar/],
  [{ kind: 'histogram', x: 'region' }, 'invalid_argument', /a number or a time/],
  [{ sql: 'SELECT ARRAY[1] AS a' }, 'invalid_argument', /no column for x/],
  [{ sql: 'DROP TABLE orders' }, 'sql_refused', /SELECT/],
])('%j is refused', async (args, code, words) => {
  const error = await (await server.agent()).failure('chart_dataset', { sql: "SELECT 'a' AS region, 1 AS n", ...args });
  expect([error.code, error.message + error.hint]).toEqual([code, expect.stringMatching(words)]);
});

test.each([undefined, 'bar'])('a single number is one bar of its height, with kind %s', async (kind) => {
  const drawn = await chart('SELECT -1234.5 AS profit', { kind });
  expect(drawn).toMatchObject({ kind: 'bar', y: 'profit', table: [['-1234.5', '-1234.5']], warnings: [] });
  expect(drawn.figure.title).toBe('profit');
});

test('stacked areas that change sign or have holes lie edge to edge, each as thick as its value', async () => {
  const series = { a: [4, 4, 4, 4], b: [3, -1, 2, -2], c: [-2, null, -2, 6] };
  const rows = Object.entries(series).flatMap(([s, ys]) => ys.flatMap((y, x) => (y ? `(${x}, ${y}, '${s}')` : [])));
  const { figure } = await chart(values(rows.join(), 'x, y, s'), { kind: 'area', x: 'x', y: 'y' });
  const marks = marksOf(figure);
  const between = (points, x, field) => {
    const [from, to] = [points.findLast((point) => point.x <= x), points.find((point) => point.x > x)];
    return from[field] + ((to[field] - from[field]) * (x - from.x)) / (to.x - from.x);
  };
  for (let x = 0.05; x < 3; x += 0.1) {
    const edges = { above: 0, below: 0 };
    for (const [colour, name] of figure.dimensions[2].labels.entries()) {
      const given = series[name].map((y, x) => ({ x, y: y ?? 0 }));
      const value = between(given, x, 'y');
      const side = value < 0 ? 'below' : 'above';
      const band = marks.filter((mark) => mark.colour === colour && Boolean(mark.below) === value < 0);
      expect(between(band, x, 'y2')).toBeCloseTo(edges[side]);
      edges[side] += value;
      expect(between(band, x, 'y')).toBeCloseTo(edges[side]);
    }
  }
  expect(marks.flatMap(({ row }) => row ?? []).sort((a, b) => a - b)).toEqual([...rows.keys()]);
});

test('areas that change sign at nearly every place are still drawn', async () => {
  const sql = `SELECT n, (n % 16 - 7.5) AS v, 's' || CAST(n % 8 AS varchar) AS s FROM ${numbers(4000)}`;
  const { figure } = await chart(sql, { kind: 'area', x: 'n', y: 'v' });
  const ends = marksOf(figure).map(({ y }) => y);
  expect([Math.min(...new Set(ends)), Math.max(...new Set(ends))]).toEqual([-7.5, 7.5]);
});

describe('long labels keep what differs', () => {
  const revenue = (part) =>
    `Subscription revenue from enterprise customers in ${part}, recurring, before tax and discounts`;
  const shown = ({ figure }, signal, width) =>
    specOf(figure, { width, theme: 'light', font: 'sans-serif', use: 'page' }).signals.find(
      ({ name }) => name === signal,
    ).value;
  const labelled = (labels) => values(labels.map((label, at) => `('${label}', 'k', ${at + 1})`).join(), 'label, k, n');

  test.each([
    ['colourTexts', { kind: 'line', x: 'k', series: 'label' }],
    ['xTexts', { kind: 'bar', x: 'label' }],
    ['xTexts', { kind: 'heatmap', x: 'label', y: 'k' }],
    ['yTexts', { kind: 'heatmap', x: 'k', y: 'label' }],
  ])('in %s of %j', async (signal, args) => {
    const agent = await server.agent();
    for (const [parts, labelOf] of [
      [['EMEA', 'APAC'], revenue],
      [['renewed', 'cancelled'], (part) => `Contracts of large enterprise customers ${part} in the region South`],
      [['東', '西'], (part) => `${'売上高'.repeat(9)}${part}${'税引前'.repeat(9)}`],
      [['EMEA', 'APAC'], (part) => revenue('all').repeat(3) + revenue(part) + revenue('all').repeat(3)],
    ]) {
      const drawn = await chart(`${labelled(parts.map(labelOf))} ORDER BY n`, args, agent);
      for (const width of [360, 800]) {
        const texts = shown(drawn, signal, width);
        expect(texts).toEqual(expect.arrayContaining(parts.map((part) => expect.stringContaining(part))));
        expect(Math.max(...texts.map(({ length }) => length))).toBeLessThan(60);
      }
    }
  });

  test('in two places', async () => {
    const pairs = ['EMEA', 'APAC'].flatMap((region) => ['won', 'lost'].map((fate) => [region, fate]));
    const drawn = await chart(
      `${labelled(pairs.map(([region, fate]) => revenue(region) + revenue(fate)))} ORDER BY n`,
      { x: 'label' },
    );
    expect(shown(drawn, 'xTexts', 800)).toEqual(pairs.map((pair) => expect.stringMatching(pair.join('.*'))));
  });

  test('or are numbered, where that cannot be seen', async () => {
    const drawn = await chart(`${labelled(['a b', 'a  b', 'c', 'c ', 'd'])} ORDER BY n`, { x: 'label' });
    expect(shown(drawn, 'xTexts', 800)).toEqual(['a b #1', 'a b #2', 'c #1', 'c #2', 'd']);
  });
});

test('gains and losses among the other series do not cancel', async () => {
  const amounts = [100, 100, 100, 100, 100, 100, 100, 45, -45];
  const sql = values([1, 2].flatMap((day) => amounts.map((v, at) => `(${day}, ${v}, 's${at}')`)).join(), 'day, v, s');
  const { table, figure } = await chart(sql, { kind: 'area' });
  expect(table.filter(([day, , s]) => day === '1' && s.startsWith('Other'))).toEqual([
    ['1', '45', 'Other (2), above zero'],
    ['1', '-45', 'Other (2), below zero'],
  ]);
  const ends = marksOf(figure).map(({ y }) => y);
  expect([Math.min(...ends), Math.max(...ends)]).toEqual([-45, 745]);
  // Bars are never summed, and keep the lowest series.
  expect((await chart(sql, { kind: 'bar' })).table).toContainEqual(['1', '-45', 's8']);
});

test.each(["'Jan'", '2025', "DATE '2025-03-04'"])('areas at the one place %s are a stacked bar', async (place) => {
  const args = { kind: 'area', x: 'x', y: 'y' };
  const { figure, png } = await chart(values(`(${place}, 5, 'A'), (${place}, 7, 'B')`, 'x, y, s'), args);
  expect(marksOf(figure).map(({ y2, y }) => [y2, y])).toEqual([
    [0, 5],
    [5, 12],
  ]);
  const pixels = await pixelsOf(png);
  const [blue, orange] = [0xffb27200, 0xff009fe6].map((colour) => pixels.filter((pixel) => pixel === colour).length);
  expect(blue / orange).toBeCloseTo(5 / 7, 1);
});

test.each([undefined, 'bar'])('one row of numbers has a bar for each column, with kind %s', async (kind) => {
  const sql = 'SELECT 9007199254740993 AS revenue, 6e1 AS cost, CAST(NULL AS integer) AS tax, -40.25 AS profit';
  const drawn = await chart(sql, { kind });
  expect([drawn.kind, drawn.said]).toEqual(['bar', expect.stringMatching(/each column is a bar.*null.*"tax"/)]);
  expect(drawn.table).toEqual([
    ['revenue', '9007199254740993'],
    ['cost', '60'],
    ['profit', '-40.25'],
  ]);
});

test.each([{ kind: 'scatter' }, { x: 'a' }, { y: 'b' }])('one row of numbers is a dot with %j', async (args) => {
  expect(await chart('SELECT 1 AS a, 2 AS b', args)).toMatchObject({ kind: 'scatter', table: [['1', '2']] });
});
