import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tables } from '../support/random-tables.ts';
import { useCistern } from '../support/server.ts';

const server = useCistern();

/** A format without types is told them. Cells hold nested values only as text, so their tables have `depth` 0. */
const FORMATS = [
  { fmt: 'parquet', typed: true },
  { fmt: 'arrow', typed: true },
  { fmt: 'csv', depth: 0, options: { header: true, delimiter: ',', null_values: [] } },
  // With no rows there is no place for the names.
  { fmt: 'json', minRows: 1 },
  { fmt: 'ndjson', minRows: 1 },
  { fmt: 'xlsx', depth: 0, options: { header: true, null_values: [] } },
];

const schemaOf = ({ schema }) => schema.map(({ name, type }) => ({ name, type }));

test.each(FORMATS)('a random table survives export and import as $fmt', async ({ fmt, typed, options, ...shape }) => {
  const agent = await server.agent();
  const survives = async ({ sql }) => {
    const original = await agent.call('derive_dataset', { new_name: 'original', sql, mode: 'replace' });
    const { bytes } = await agent.download({ name: 'original', fmt, options: { escape_formulas: false } });
    const types = typed ? undefined : Object.fromEntries(original.schema.map(({ name, type }) => [name, type]));
    const source = await agent.upload(bytes);
    const copy = await agent.call('remember_dataset', { name: 'copy', source, types, options, mode: 'replace' });
    expect(schemaOf(copy)).toEqual(schemaOf(original));
    const preview = await agent.call('query_memory', { sql: 'FROM original' });
    expect(preview.truncated).toBe(false);
    expect(await agent.rows('FROM copy')).toEqual(preview.rows);
  };
  await fc.assert(fc.asyncProperty(tables(shape), survives), { seed: 1, numRuns: 10, endOnFailure: true });
});
