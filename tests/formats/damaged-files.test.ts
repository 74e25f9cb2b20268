import { readFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fromBufferPromise } from 'yauzl';
import { CisternError } from '../../src/common/errors.ts';
import { zipOf } from '../support/xlsx.ts';
import { sourceReader } from './source-reader.ts';

const { read } = sourceReader();
/** Raise CISTERN_TEST_FUZZ for a longer search. */
const EFFORT = Number(process.env.CISTERN_TEST_FUZZ ?? 1);
const fixture = (extension) => readFileSync(new URL(`../fixtures/formats/kinds.${extension}`, import.meta.url));

const JSON_FILES = [
  '{"u1":{"name":"Ana","age":30},"u2":{"name":"Bo","age":"4,1"}}',
  '{"data":{"orders":[{"id":1,"at":"31/01/2025"},{"id":2e3,"tags":[{}]}]},"status":"ok"}',
  '{"columns":["a",{"name":"b"}],"index":[5,6],"data":[[1,"x"],[null,"y"]]}',
  '{"a":{"0":1,"1":2},"b":{"0":"x","1":"y"}}',
  '{"a":[1,2],"b":["x",null]}',
  '[["a","b"],\n[1,"01"],\n[2,"02"]]',
  '{"a":1}\n{"a":12345678901234567890}\n',
];
const TOKENS = [
  '',
  ...'"{}[],:\\\n<>0-9',
  'null',
  '[]',
  '{}',
  '99999999',
  '"__proto__"',
  '\0\0\0\0',
  '\xff\xff\xff\xff',
  '\xff\x7f',
];

const place = fc.noBias(fc.nat());
const token = fc.oneof(
  fc.constantFrom(...TOKENS),
  fc.noBias(fc.nat(255)).map((code) => String.fromCharCode(code)),
);
const edits = fc.array(fc.tuple(place, token, fc.nat(3)), { minLength: 1, maxLength: 3 });

/** A binary file keeps its length, or its offsets would all fail at once. */
function mutate(bytes, changes, keepsLength) {
  let text = Buffer.from(bytes).toString('latin1');
  for (const [position, inserted, removed] of changes) {
    const at = position % (text.length + 1);
    text = text.slice(0, at) + inserted + text.slice(at + (keepsLength ? inserted.length : removed));
  }
  return Buffer.from(text, 'latin1');
}

/** Changes the values and attributes in a workbook's XML, which a change to the zip's bytes would seldom reach. */
async function withChangedXml(extension, wanted, changes) {
  const zip = await fromBufferPromise(fixture(extension));
  const parts = {};
  for await (const entry of zip.eachEntry()) {
    if (/\.(xml|rels)$/.test(entry.fileName))
      parts[entry.fileName] = await buffer(await zip.openReadStreamPromise(entry));
  }
  const names = Object.keys(parts).filter((name) => wanted.test(name));
  const name = names[changes[0][0] % names.length];
  const pieces = parts[name].toString().split(/((?<==")[^"]*(?=")|(?<=>)[^<]+)/);
  for (const [position, inserted, kept] of changes) {
    const index = pieces.length - 2 - 2 * (position % Math.min(300, (pieces.length - 1) / 2));
    pieces[index] = pieces[index].slice(0, kept) + inserted;
  }
  return zipOf({ ...parts, [name]: pieces.join('') }, { compress: false });
}

test.each([
  ['JSON', 80, (changes) => mutate(JSON_FILES[changes[0][0] % JSON_FILES.length], changes, false)],
  [
    'zip',
    25,
    async (changes) =>
      mutate(await zipOf({ 'a.csv': 'a,b\n1,2\n', README: '' }, { mtime: new Date(1e12) }), changes, true),
  ],
  ['xls', 8, (changes) => mutate(fixture('xls'), changes, true)],
  ['xlsx', 5, (changes) => withChangedXml('xlsx', /^xl\/(workbook|styles|shared|worksheets\/sheet3)/, changes)],
  ['ods', 5, (changes) => withChangedXml('ods', /^content/, changes)],
])(
  'a changed %s file gives a result or an error of ours',
  async (_, runs, make) => {
    const survives = fc.asyncProperty(edits, async (changes) => {
      await read(await make(changes)).catch((error) => expect(error, error.stack).toBeInstanceOf(CisternError));
    });
    await fc.assert(survives, { seed: EFFORT, numRuns: runs * EFFORT, endOnFailure: true });
  },
  30_000 * EFFORT,
);
