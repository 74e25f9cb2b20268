import { createReadStream } from 'node:fs';
import { stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { newFolder } from '../cli/processes.ts';
import { condaEnvironment } from '../support/conda.ts';
import { runPython } from '../support/python.ts';
import { useCistern } from '../support/server.ts';

const ORDERS = 5_000_000;
const CUSTOMERS = 1000;
const REGIONS = ['East', 'North', 'South, coastal', 'West'];

beforeAll(() => condaEnvironment('python'), 900_000);
const server = useCistern();

function customersCsv() {
  const lines = Array.from({ length: CUSTOMERS }, (_, id) => `${id},Customer ${id},"${REGIONS[id % REGIONS.length]}"`);
  return ['customer_id,name,Sales Region', ...lines, ''].join('\r\n');
}

/** Adds up, without any SQL engine, the rows that orders_parquet.py writes. The sums of `trace` pass 2^53. */
function expectedRollup() {
  const totals = REGIONS.map((region) => ({ region, orders: 0, cents: 0, trace: 0n }));
  for (let id = 0; id < ORDERS; id += 1) {
    const total = totals[((id * 7) % CUSTOMERS) % REGIONS.length];
    total.orders += 1;
    total.cents += (id * 7919) % 100_003;
    total.trace += 2n ** 40n + BigInt(id);
  }
  return totals.map(({ region, orders, cents, trace }) => {
    const revenue = String(cents).replace(/\d\d$/, '.$&');
    return [region, orders, revenue, String(trace)];
  });
}

test('upload five million rows and a CSV file, join, roll up, restart and download', { timeout: 600_000 }, async () => {
  const folder = await newFolder();
  const path = join(folder, 'orders.parquet');
  await runPython('orders_parquet.py', { path, orders: ORDERS, customers: CUSTOMERS });
  const expected = expectedRollup();

  const agent = await server.agent('shop');
  const { size } = await stat(path);
  const link = await agent.call('start_large_upload', { name: 'orders', size_bytes: size });
  const headers = { 'content-length': String(size) };
  const put = await fetch(link.presigned_url, { method: 'PUT', headers, body: createReadStream(path), duplex: 'half' });
  expect(put.ok).toBe(true);
  const source = { kind: 'upload_handle', handle: link.upload_handle };
  expect(await agent.call('remember_dataset', { name: 'orders', source })).toMatchObject({ row_count: ORDERS });
  const csv = { name: 'customers', source: await agent.upload(customersCsv()) };
  expect(await agent.call('remember_dataset', csv)).toMatchObject({ row_count: CUSTOMERS });

  const joined = 'from orders join customers using (customer_id)';
  const preview = await agent.call('query_memory', { sql: `select order_id, name ${joined} order by order_id desc` });
  expect(preview).toMatchObject({ row_count: 100, truncated: true });
  expect(preview.rows[0]).toEqual([ORDERS - 1, 'Customer 993']);

  const sql = `select "Sales Region", count(*) as orders, sum(amount) as revenue, sum(trace) as trace ${joined} group by 1`;
  const rollup = await agent.call('derive_dataset', { new_name: 'rollup', sql });
  expect(rollup.lineage.parents.toSorted()).toEqual(['customers', 'orders']);

  await server.restart();
  const later = await server.agent('shop');
  expect(await later.rows('select count(*) from orders')).toEqual([[ORDERS]]);
  const ordered = 'select * from rollup order by "Sales Region"';
  expect(await later.rows(ordered)).toEqual(expected);

  const text = await later.download({ sql: ordered, fmt: 'csv' });
  const lines = expected.map((row) => row.map((cell) => (/,/.test(cell) ? `"${cell}"` : cell)).join(','));
  expect(text.bytes.toString().trimEnd().split(/\r?\n/)).toEqual(['Sales Region,orders,revenue,trace', ...lines]);

  const whole = await later.download({ name: 'orders', fmt: 'parquet' });
  expect(whole).toMatchObject({ row_count: ORDERS, size_bytes: whole.bytes.length });
  const downloaded = join(folder, 'downloaded.parquet');
  await writeFile(downloaded, whole.bytes);
  expect(await runPython('same_parquet.py', [path, downloaded])).toBe(true);
});
