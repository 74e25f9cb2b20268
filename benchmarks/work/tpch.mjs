import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { median, sum } from '../support/samples.mjs';
import { download } from '../support/transfer.mjs';
import { sampleQuery } from './queries.mjs';

const TABLES = ['region', 'nation', 'supplier', 'customer', 'part', 'partsupp', 'orders', 'lineitem'];

/** The sum of each query's median. */
export async function tpch({ site, sites, inputs, report }) {
  const queries = (await readFile(new URL('./tpch.sql', import.meta.url), 'utf8')).split(';').slice(0, -1);
  assert.equal(queries.length, 22);
  const files = {};
  for (const table of TABLES)
    files[table] = await inputs.file(`tpch-${table}.parquet`, (path) => generate(sites, table, path));

  await site.withTables(files, async (both) => {
    const times = [];
    const rounds = { count: site.name === 'trino' ? 1 : 3, warmUp: 1 };
    for (const sql of queries) times.push(await sampleQuery(both, sql, rounds));
    const total = (side) => [sum(times.map((each) => median(each[side])))];
    report({
      work: `TPC-H at scale 1, ${site.label}`,
      cistern: total('cistern'),
      bare: total('bare'),
      times: 1.1,
    });
  });
}

/** Trino writes the table as reference data, and Cistern exports it. */
async function generate(sites, table, path) {
  await (await sites.open('trino')).withTables({}, async ({ call, bare }) => {
    await bare.rows('CREATE SCHEMA IF NOT EXISTS ref_tpch');
    await bare.rows(`CREATE TABLE IF NOT EXISTS ref_tpch.${table} AS SELECT * FROM tpch.sf1.${table}`);
    await download((await call('export_dataset', { sql: `SELECT * FROM ref_tpch.${table}` })).presigned_url, path);
  });
}
