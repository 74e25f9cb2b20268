import { expect, test } from 'vitest';
import { readCases } from '../../support/corpus.ts';
import { useTrinoGuard } from '../support.ts';

const { errorOf, tablesOf } = useTrinoGuard();

test.each(readCases('queries.jsonl'))('accepts $id', async ({ sql, tables }) => {
  expect(await tablesOf(sql)).toEqual(tables.toSorted());
});

test.each(readCases('refused.jsonl'))('gives a refusal that names Trino for $id', async ({ sql }) => {
  expect(await errorOf(sql)).toMatchObject({
    code: 'sql_refused',
    message: expect.stringMatching(/^Trino SQL refused: /),
  });
});
