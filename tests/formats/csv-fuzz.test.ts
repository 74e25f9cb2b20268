import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CisternError } from '../../src/common/errors.ts';
import { runsAll } from '../support/usual.ts';
import { sourceReader } from './source-reader.ts';

const { read } = sourceReader();
const RUNS = { seed: 15, numRuns: runsAll ? 5000 : 150 };
const PIECES = [
  ...[
    'name',
    'Date',
    'Total',
    'A total',
    'Source: x',
    '# c',
    'Konto:',
    'mm',
    'x',
    '',
    '',
    '',
    ' ',
    'é😀',
    'a@b.org',
    '\0',
  ],
  ...[
    '1',
    '2',
    '3',
    '2024',
    '1.10',
    '1.9',
    '1,5',
    '52E104',
    '12%',
    '$ -',
    '5 EUR',
    '(3)',
    'NaN',
    'n/a',
    '13/01/61',
    '2025-01-31',
  ],
  ...['"', '""', '"x"', '"a,b"', '"a\nb"', '\\"', '\\', "'=1", '```', 'sep=;'],
];
const text = fc
  .tuple(
    fc.integer({ min: 1, max: 4 }).chain((width) =>
      fc.array(fc.oneof({ weight: 6, arbitrary: cells(width, width) }, { weight: 1, arbitrary: cells(0, 5) }), {
        maxLength: 8,
      }),
    ),
    fc.constantFrom(',', ';', '\t'),
    fc.constantFrom('\n', '\r\n', '\r'),
    fc.boolean(),
  )
  .map(([rows, delimiter, end, ended]) => rows.map((row) => row.join(delimiter)).join(end) + (ended ? end : ''));
const options = fc.oneof(
  fc.constant({}),
  fc.record(
    {
      header: fc.boolean(),
      header_rows: fc.integer({ min: 1, max: 3 }),
      skip_lines: fc.nat(2),
      skip_footer: fc.nat(2),
      quote: fc.constantFrom('', "'", '"', '$', '\\'),
      escape: fc.constantFrom('', '\\', '"', '^'),
      bad_rows: fc.constantFrom('skip', 'pad'),
      first_year: fc.constant(1900),
    },
    { requiredKeys: [] },
  ),
);

function cells(minLength, maxLength) {
  return fc.array(fc.constantFrom(...PIECES), { minLength, maxLength });
}

test('any text gives a table or an error of our own', { timeout: 900_000 }, async () => {
  let tables = 0;
  await fc.assert(
    fc.asyncProperty(text, options, async (content, given) => {
      await read(content, given).then(
        () => tables++,
        (error) => expect(error, error.stack).toBeInstanceOf(CisternError),
      );
    }),
    RUNS,
  );
  expect(tables).toBeGreaterThan(RUNS.numRuns / 5);
});

test('a plain table keeps its names and every row, whatever its values', { timeout: 900_000 }, async () => {
  const label = fc.constantFrom(
    'Ann',
    'Bo Berg',
    'Total Wine',
    'All good',
    'name',
    'Source',
    'a rather long remark here',
    '#1',
    'mm',
  );
  const number = fc.oneof(fc.integer({ min: 1, max: 4 }), fc.constantFrom(1990, 2024, ''));
  const rows = fc.array(fc.tuple(fc.nat(27), label, number, number), { minLength: 1, maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(rows, fc.constantFrom(',', ';', '\t'), fc.nat(8), async (table, delimiter, blankAfter) => {
      const dated = table.map(([day, ...others]) => [`2025-02-${String(day + 1).padStart(2, '0')}`, ...others]);
      const lines = [['Tag', 'Wer', 'Soll', 'Haben'], ...dated].map(
        (row, index) => row.join(delimiter) + (index === blankAfter ? '\n' : ''),
      );
      const { names, values } = await read(`${lines.join('\n')}\n`);
      expect(names).toEqual(['Tag', 'Wer', 'Soll', 'Haben']);
      expect(values).toEqual(dated.map(([day]) => day));
    }),
    { ...RUNS, numRuns: RUNS.numRuns / 3 },
  );
});
