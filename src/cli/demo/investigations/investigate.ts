import type { Envelope, TierRow } from '../../../tiers/envelope.ts';
import { print } from '../../output/print.ts';
import { formatPreview, type PrintedResult } from '../../output/result.ts';
import { countOf, formatTable } from '../../output/table.ts';
import type { Agent } from '../agent.ts';
import { chapter, detail } from '../narrate.ts';
import type { Scenario } from './scenario.ts';

const SHOWN_ROWS = 5;

/** Each step's arguments, and the conclusion, come from the replies before it. */
export async function investigate(agent: Agent, scenario: Scenario): Promise<void> {
  const { domain, filter, subject, graph, dataset } = scenario;
  const ask = async (tool: string, args: object, columns: string[]): Promise<TierRow[]> =>
    show(await agent.call<Envelope>(tool, { domain, ...args }), columns);
  print(`${scenario.alert} An agent looks into it. All the data is synthetic.`);

  chapter('1. The data is loaded (load_tier, remember_dataset)');
  await seed(agent, scenario);

  chapter('2. What is happening now? (search_events)');
  const events = await ask('search_events', { filter, window_minutes: 15, limit: 50 }, ['ts', subject, 'message']);
  const suspect = commonest(events, subject);
  const own = events.filter((event) => event[subject] === suspect);
  const symptom = commonest(own, 'message');

  chapter(`3. Most are about ${suspect}. Has this happened before? (semantic_search)`);
  const [precedent] = await ask('semantic_search', { query: symptom, k: 3 }, ['id', 'title', 'remedy']);

  chapter(`4. ${graph.question} (find_related_entities)`);
  const walk = { entity: suspect, direction: graph.direction, max_hops: 3 };
  const related = await ask('find_related_entities', walk, ['id', 'hops', 'path']);

  chapter(`5. Whom to call? The events are joined to the dataset ${dataset.name} (query_memory)`);
  const [, owner, count] = (await countByOwner(agent, scenario, symptom)).find(([name]) => name === suspect) ?? [];

  chapter('6. The evidence is kept beyond the life of the events (create_case)');
  const evidence = { title: `${suspect}: ${symptom}`, filter: `${subject} = ${quoted(suspect)} AND ${filter}` };
  await ask('create_case', evidence, []);

  chapter(`The trouble is with ${suspect}: "${symptom}", ${countOf(Number(count), 'time')}.`);
  if (precedent)
    print(`The nearest past case is ${precedent.id}, "${precedent.title}". Its remedy: ${precedent.remedy}.`);
  print(`${graph.finding}: ${related.map(({ id }) => id).join(', ')}.`);
  print(`The ${dataset.owner} to call is ${owner}.`);
}

export async function seed(agent: Agent, { domain, events, records, edges, dataset }: Scenario): Promise<void> {
  const ids = new Set(edges.flatMap(([src, , dst]) => [src, dst]));
  const tables = {
    events: events(),
    records,
    entities: Array.from(ids, (id) => ({ id })),
    edges: edges.map(([src, relation, dst]) => ({ src, relation, dst })),
  };
  for (const [into, rows] of Object.entries(tables)) {
    detail(`${into}: ${summary(await agent.call<Envelope>('load_tier', { domain, into, rows }))}`);
  }
  const source = { kind: 'inline', records: dataset.records };
  const stored = await agent.call<{ row_count: number }>('remember_dataset', { name: dataset.name, source });
  detail(`${dataset.name}: dataset, ${countOf(stored.row_count, 'row')}`);
}

async function countByOwner(agent: Agent, { subject, dataset }: Scenario, symptom: string): Promise<unknown[][]> {
  const sql = `select d.${subject}, d.${dataset.owner}, count(*) as events
from hot.events e
join ${dataset.name} d on d.${subject} = json_extract_string(e.attributes, '$.${subject}')
where e.message = ${quoted(symptom)}
group by 1, 2`;
  const startedAt = performance.now();
  const preview = await agent.call<PrintedResult>('query_memory', { sql });
  detail(`HOT and a dataset, ${countOf(preview.rows.length, 'row')}, ${Math.round(performance.now() - startedAt)} ms`);
  detail(`${sql}\n\n${formatPreview(preview)}`);
  return preview.rows;
}

function show(reply: Envelope, columns: string[]): TierRow[] {
  detail(`${summary(reply)}\n${reply.sql}`);
  const headings = columns.map((title) => ({ title, alignRight: false }));
  const rows = reply.rows_preview.slice(0, SHOWN_ROWS).map((row) => columns.map((column) => row[column]));
  if (columns.length > 0) detail(`\n${formatTable(headings, rows)}`);
  for (const insight of reply.insights) detail(insight);
  return reply.rows_preview;
}

function summary({ tier, row_count, latency_ms }: Envelope): string {
  return `${tier}, ${countOf(row_count, 'row')}, ${latency_ms} ms`;
}

function commonest(rows: TierRow[], column: string): string {
  const counts = new Map<unknown, number>();
  for (const row of rows) counts.set(row[column], (counts.get(row[column]) ?? 0) + 1);
  return String([...counts].sort((a, b) => b[1] - a[1])[0]?.[0]);
}

function quoted(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}
