import { literal } from '../../../clickhouse/sql.ts';
import { TextsRefused } from '../../../models/embedding.ts';
import type { TierContext } from '../../context.ts';
import type { Embedder } from './embedder.ts';
import { eraseStrayVectors, VECTOR_KEY, vectorTables } from './tables.ts';

const BATCH_ROWS = 64;
const PAGE_ROWS = 2048;
/** A large load leaves the rest to the background. */
const WRITE_BUDGET_MS = 5000;

interface Embeddable {
  tenant: string;
  domain: string;
  user_id: string;
  id: string;
  digest: string;
  title: string;
  body: string;
}

/** Embeds rows that were just stored. It never fails: what it leaves, `embedBacklog` finds. */
export async function embedNow(context: TierContext, rows: Embeddable[], signal: AbortSignal): Promise<void> {
  const { embedder } = context;
  if (!embedder) return;
  const deadline = Date.now() + WRITE_BUDGET_MS;
  for (const batch of batches(rows)) {
    if (embedder.paused || Date.now() > deadline) {
      embedder.behind = true;
      return;
    }
    try {
      await embedBatch(context, embedder, batch, signal);
    } catch (error) {
      return embedder.failed(error);
    }
  }
}

/** Embeds every row that has no vector of the present model, and then drops the vectors of other models. */
export async function embedBacklog(context: TierContext, signal: AbortSignal): Promise<void> {
  const { clickhouse } = context;
  const { embedder } = context;
  if (!embedder?.behind || !(await clickhouse.inUse())) return;
  try {
    // Only a reply tells the vectors' length, and so their table.
    const { table } = await embedder.embed(['Cistern'], signal);
    embedder.behind = false;
    // The cursor passes over rows that the endpoint refuses.
    for (let after = '1'; ; ) {
      const { rows } = await clickhouse.select<Omit<Embeddable, 'tenant'> & { owner: string }>(
        `SELECT toString(tenant) AS owner, domain, user_id, id, digest, leftUTF8(title, 6000) AS title,
           leftUTF8(body, 6000) AS body
         FROM records FINAL WHERE ${after} AND (${VECTOR_KEY}) NOT IN (SELECT ${VECTOR_KEY} FROM ${table})
         ORDER BY ${VECTOR_KEY} LIMIT ${PAGE_ROWS}`,
        signal,
      );
      const page = rows.map((row) => ({ ...row, tenant: row.owner }));
      const last = page.at(-1);
      if (!last) break;
      for (const batch of batches(page)) await embedAccepted(context, embedder, batch, signal);
      after = `(${VECTOR_KEY}) > ${keyOf(last)}`;
    }
    await eraseStrayVectors(clickhouse, '1', [table]);
    for (const other of await vectorTables(clickhouse)) {
      if (other !== table) await clickhouse.command(`DROP TABLE IF EXISTS ${other} SYNC`, signal);
    }
  } catch (error) {
    if (!signal.aborted) embedder.failed(error);
  }
}

/** Halves a refused batch, so that one bad text holds back no other. */
async function embedAccepted(
  context: TierContext,
  embedder: Embedder,
  rows: Embeddable[],
  signal: AbortSignal,
): Promise<void> {
  try {
    await embedBatch(context, embedder, rows, signal);
  } catch (error) {
    if (!(error instanceof TextsRefused)) throw error;
    if (rows.length === 1) return context.log.warn({ err: error }, 'A row was refused, and is found by keyword only.');
    for (const half of batches(rows, Math.ceil(rows.length / 2))) await embedAccepted(context, embedder, half, signal);
  }
}

async function embedBatch(
  { clickhouse }: TierContext,
  embedder: Embedder,
  rows: Embeddable[],
  signal: AbortSignal,
): Promise<void> {
  const texts = rows.map(({ title, body }) => `${title}\n${body}`);
  const { vectors, table } = await embedder.embed(texts, signal);
  await clickhouse.insert(
    table,
    rows.map(({ tenant, domain, user_id, id, digest }, at) => {
      return { tenant, domain, user_id, id, digest, embedding: vectors[at] };
    }),
  );
  // A row may have been erased while the endpoint was at work.
  await eraseStrayVectors(clickhouse, `(${VECTOR_KEY}) IN (${rows.map(keyOf).join(', ')})`, [table]);
}

function keyOf({ tenant, domain, user_id, id, digest }: Embeddable): string {
  return `(${tenant}, ${[domain, user_id, id, digest].map(literal).join(', ')})`;
}

function* batches<Row>(rows: Row[], size = BATCH_ROWS): Generator<Row[]> {
  for (let start = 0; start < rows.length; start += size) yield rows.slice(start, start + size);
}
