import { expect, test } from 'vitest';
import { harmlessText } from '../../src/cli/output/harmless.ts';
import { formatTable } from '../../src/cli/output/table.ts';
import { mergeArguments, readArgumentWord } from '../../src/cli/tool-arguments.ts';

test('columns line up by display width', () => {
  const rows = [
    ['東京都', 1],
    ['e\u0301🌧️', null],
    [{ a: [1] }, 1000],
  ];
  expect(formatTable([{ title: 'city' }, { title: 'n', alignRight: true }], rows).split('\n')).toEqual([
    'city          n',
    '─────────  ────',
    '東京都        1',
    'e\u0301🌧️        NULL',
    '{"a":[1]}  1000',
  ]);
});

test('control characters in data are spelled out', () => {
  const table = formatTable([{ title: 'a\tb' }], [['\u001b[2J\u009b\r\n\u202e']]);
  expect(table.split('\n')).toEqual(['a\\tb', '─'.repeat(25), '\\u001b[2J\\u009b\\r\\n\\u202e']);
});

test('JSON means the same once it is harmless', () => {
  const value = { text: '\\\u009b\u007f\u2028\n' };
  expect(JSON.parse(harmlessText(JSON.stringify(value, null, 2)))).toEqual(value);
});

test('key=value pairs take their type from the schema and override earlier words', async () => {
  const words = ['{"limit": 1, "name": "a"}', 'limit=5', 'description=2024', 'tags=x, y', 'key=["a,b"]', 'sql=a=b'];
  const schemas = new Map(
    Object.entries({
      limit: { type: 'integer' },
      description: { anyOf: [{ type: 'string' }, { type: 'null' }] },
      tags: { type: 'array' },
      key: { type: 'array' },
    }),
  );
  expect(mergeArguments(await Promise.all(words.map(readArgumentWord)), schemas)).toEqual({
    name: 'a',
    limit: 5,
    description: '2024',
    tags: ['x', 'y'],
    key: ['a,b'],
    sql: 'a=b',
  });
});

test.each([
  ['orders', '"orders" is not valid JSON'],
  ['[1]', '"[1]" is not a JSON object'],
  ['@no-such-file.json', 'Cannot read no-such-file.json'],
])('the argument %s is refused', async (word, message) => {
  await expect(readArgumentWord(word)).rejects.toThrow(message);
});
