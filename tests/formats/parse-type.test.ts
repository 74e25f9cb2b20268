import { expect, test } from 'vitest';
import { parseType } from '../../src/schema/parse-type.ts';
import { typeName } from '../../src/schema/types.ts';

test.each([
  ['INT', 'integer'],
  [' String ', 'varchar'],
  ['varchar(20)', 'varchar'],
  ['float', 'double'],
  ['double  precision', 'double'],
  ['numeric(10, 2)', 'decimal(10,2)'],
  ['decimal(9)', 'decimal(9,0)'],
  ['timestamptz', 'timestamp with time zone'],
  ['TIMESTAMP(6) WITH TIME ZONE', 'timestamp with time zone'],
  ['decimal(5,1)[]', 'array(decimal(5,1))'],
  ['map<text, list<int>>', 'map(varchar,array(integer))'],
  ['struct(Id long, "a, ""b" decimal(4,2))', 'row(Id bigint, "a, ""b" decimal(4,2))'],
])('%s means %s', (written, name) => {
  expect(typeName(parseType(written))).toBe(name);
  expect(parseType(name)).toEqual(parseType(written));
});

test.each([
  '',
  'unknown',
  'decimal',
  'decimal(39,0)',
  'decimal(2,3)',
  'map(int)',
  'row()',
  'row(a int, A int)',
  'int)',
])('refuses "%s"', (written) => {
  expect(() => parseType(written)).toThrow(expect.objectContaining({ code: 'invalid_argument' }));
});

test('suggests the nearest type, and bounds nesting', () => {
  expect(() => parseType('bigitn')).toThrow(expect.objectContaining({ hint: expect.stringContaining('"bigint"?') }));
  expect(() => parseType(`int${'[]'.repeat(100)}`)).toThrow('is not a type');
});
