import { print } from '../output/print.ts';
import { formatPreview, type PrintedResult } from '../output/result.ts';
import { countOf } from '../output/table.ts';
import type { Agent } from './agent.ts';
import { chapter, detail } from './narrate.ts';
import { customers, ordersCsv, PRODUCTS } from './shop.ts';

interface Dataset {
  name: string;
  version: number;
  row_count: number;
  schema: { name: string; type: string }[];
  lineage: { parents: string[] };
}

const SALES_SQL = `select o.order_id, o.ordered_on, c.region, p.category,
       o.quantity * p.price_cents * 0.01 as amount
from orders o
join customers c using (customer_id)
join products p using (product_id)`;

const ROLLUP_SQL = `select region, count(*) as orders, sum(amount) as revenue
from sales
group by region`;

const RANKING_SQL = 'select * from revenue_by_region order by revenue desc';

export async function tellStory(agent: Agent): Promise<void> {
  print('An agent is asked which region of a made-up shop earns the most. It has a new, empty Cistern.');

  const orders = await rememberShop(agent);

  chapter('3. It joins the three, and keeps the result (derive_dataset)');
  await derive(agent, 'sales', SALES_SQL);

  chapter('4. It rolls the sales up, and reads the answer (derive_dataset, query_memory)');
  await derive(agent, 'revenue_by_region', ROLLUP_SQL);
  const ranking = await agent.call<PrintedResult>('query_memory', { sql: RANKING_SQL });
  detail(`\n${formatPreview(ranking)}`);

  chapter('5. It checks where the answer came from (inspect_dataset)');
  await showLineage(agent, 'revenue_by_region', '');

  chapter('6. It hands over a file, by link again (export_dataset)');
  const file = await agent.call<{ presigned_url: string }>('export_dataset', { sql: RANKING_SQL, fmt: 'csv' });
  detail((await agent.follow(file.presigned_url)).replaceAll('\r\n', '\n').trimEnd());

  const [region, , revenue] = ranking.rows[0] ?? [];
  chapter(`${region} earns the most: ${revenue}.`);
  const effort = `${countOf(agent.replyBytes, 'byte')} of replies to ${countOf(agent.calls, 'call')}`;
  print(`To add up ${countOf(orders.row_count, 'order')}, the agent read ${effort}.`);
  print('This Cistern was temporary. `cistern serve`, or `npm start` in a clone, runs one that keeps its data.');
}

/** Gives the orders. */
export async function rememberShop(agent: Agent): Promise<Dataset> {
  chapter('1. It remembers two small tables, sent inline (remember_dataset)');
  await remember(agent, 'customers', { kind: 'inline', records: customers() });
  await remember(agent, 'products', { kind: 'inline', records: PRODUCTS });

  chapter('2. The orders would flood its context, so they go by link (start_large_upload)');
  const upload = await agent.call<{ upload_handle: string; presigned_url: string }>('start_large_upload', {
    name: 'orders',
  });
  await agent.follow(upload.presigned_url, { method: 'PUT', body: ordersCsv() });
  return remember(agent, 'orders', { kind: 'upload_handle', handle: upload.upload_handle });
}

async function remember(agent: Agent, name: string, source: object): Promise<Dataset> {
  const dataset = await agent.call<Dataset>('remember_dataset', { name, source });
  showDataset(dataset);
  return dataset;
}

async function derive(agent: Agent, name: string, sql: string): Promise<void> {
  detail(`${sql}\n`);
  showDataset(await agent.call<Dataset>('derive_dataset', { new_name: name, sql }));
}

export async function showLineage(agent: Agent, name: string, indent: string): Promise<void> {
  const { version, lineage } = await agent.call<Dataset>('inspect_dataset', { name });
  detail(`${indent}${indent && '← '}${name}, version ${version}`);
  for (const parent of lineage.parents) await showLineage(agent, parent, `${indent}  `);
}

function showDataset({ name, row_count, schema }: Dataset): void {
  const columns = schema.map((column) => `${column.name} ${column.type}`).join(', ');
  detail(`${name}: ${countOf(row_count, 'row')} (${columns})`);
}
