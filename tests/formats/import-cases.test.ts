import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sourceReader } from './source-reader.ts';

const { read, workspace } = sourceReader();
const fixture = (name) => readFileSync(new URL(`../fixtures/imports/${name}`, import.meta.url));
const CASES = fixture('cases.jsonl')
  .toString()
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
const TABLES = CASES.filter(({ file }) => /\.[ct]sv$/.test(file));

/** The files that are rightly refused. Every other has to give its rows. */
const REFUSED = ['only-errors.xlsx'];

async function check(
  { file, args, sql = 'select * from t', rows, columns, warns, or_refusal: refusal },
  bytes,
  mayRefuse,
) {
  const result = await read(bytes, args?.options).catch((error) => error);
  if (result instanceof Error || REFUSED.includes(file)) {
    if (!mayRefuse || !refusal) throw result;
    return expect(`${result.message} ${result.hint}`).toMatch(new RegExp(refusal));
  }
  const named = result.columns.map((column) => `${column.sql} AS "${column.name}"`);
  const found = await workspace().session.rows(`WITH t AS (SELECT ${named} FROM ${result.from}) ${sql}`);
  const plain = (value) =>
    value === null || typeof value === 'string' ? value : /^\d+-/.test(value) ? String(value) : Number(String(value));
  expect(found.map((row) => row.map(plain))).toEqual(rows);
  if (columns) expect(result.names).toEqual(columns);
  if (warns) expect(result.warnings).toMatch(new RegExp(warns));
}

/** The same cells with another delimiter, quoted where they were or have to be. */
function withDelimiter(text, delimiter) {
  const old = ['\t', ';', ','].find((each) => text.includes(each));
  const cell = new RegExp(String.raw`"(?:[^"\\\n]|\\.)*"(?=${old}|\n)|[^${old}\n]+|${old}`, 'g');
  const respell = (found) =>
    found === old ? delimiter : found.includes(delimiter) && !found.includes('"') ? `"${found}"` : found;
  return text.replace(new RegExp(`^#.*|${cell.source}`, 'gm'), (found) =>
    found.startsWith('#') ? found : respell(found),
  );
}

const SAVINGS = {
  commas: (text) => withDelimiter(text, ','),
  'semicolons, CRLF and Windows-1252': (text) =>
    Buffer.from(withDelimiter(text, ';').replaceAll('\n', '\r\n'), 'latin1'),
  'tabs and UTF-16': (text) => Buffer.from(`\uFEFF${withDelimiter(text, '\t')}`, 'utf16le'),
  'bars, CR and no last line end': (text) => withDelimiter(text, '|').trimEnd().replaceAll('\n', '\r'),
};

test.each(CASES)('$file', (sample) => check(sample, fixture(sample.file), REFUSED.includes(sample.file)));

test.each(TABLES)('$file, saved in other ways', async (sample) => {
  for (const save of Object.values(SAVINGS)) await check(sample, save(fixture(sample.file).toString()), true);
});
