import { expect, test } from 'vitest';
import { readCases } from '../support/corpus.ts';
import { useGuard } from './support.ts';

const { errorOf, tablesOf } = useGuard();

/** Trino syntax that DuckDB does not parse, with what the hint offers in its place. */
const TRINO_ONLY = {
  'window-08': 'last_value(x IGNORE NULLS)',
  'aggregate-07': 'string_agg',
  'values_unnest-03': 'VALUES (1), (2)',
  'json-08': 'json_extract',
  'json-12': "json_object('key', value",
  'limit-04': 'QUALIFY rank()',
};

test.each(readCases('refused.jsonl'))('refuses $id', async ({ sql }) => {
  expect(await errorOf(sql)).toMatchObject({ code: 'sql_refused', message: expect.stringContaining('DuckDB') });
});

test.each(readCases('queries.jsonl'))('reads $id', async ({ id, sql, tables }) => {
  if (id in TRINO_ONLY) {
    expect(await errorOf(sql)).toMatchObject({ code: 'sql_error', hint: expect.stringContaining(TRINO_ONLY[id]) });
  } else {
    expect(await tablesOf(sql)).toEqual(tables.toSorted());
  }
});
