/**
 * Neither engine gives rows in the same order twice, so the rows behind a page are kept, and later pages are cut from
 * them. Most results are never paged, so at first only as many are kept as could not be had again.
 */

import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Binding } from '../../../catalog/bind.ts';
import type { Call } from '../../../common/call.ts';
import { CisternError } from '../../../common/errors.ts';
import { newId, sha256 } from '../../../common/ids.ts';
import type { FirstPage, Spool, Spooling } from '../../../formats/preview/page.ts';
import {
  findLatestResult,
  findResult,
  type KeptResult,
  newResultId,
  prolongResult,
  saveResult,
  trimResults,
} from '../../../registry/results.ts';
import type { Db } from '../../../registry/tables.ts';
import { KEYS } from '../../../store/keys.ts';
import type { KeptFile } from '../../../workers/tasks/kept-rows.ts';
import type { ReadContext } from '../../context.ts';
import { resultEnded } from './ended.ts';
import { isUnforeseeable } from './fingerprint.ts';
import { givesSameRows } from './repeatable.ts';

const MIB = 2 ** 20;
const LIFETIME_MS = 86_400_000;
const PROLONG_AFTER_MS = 10_000;
const OF_A_TENANT = { count: 500, bytes: 2048 * MIB };
const DEEPEST = { rows: 10_000_000, bytes: 2048 * MIB };

const FEW = { leastRows: 0, enoughRows: 2000, enoughBytes: MIB / 8 };
const MANY = { leastRows: 0, enoughRows: 100_000, enoughBytes: 64 * MIB };
const ALL = { leastRows: DEEPEST.rows, enoughRows: 0, enoughBytes: 0 };
const ROWS_AHEAD = 20_000;

type Depth = Pick<Spooling, 'leastRows' | 'enoughRows' | 'enoughBytes'>;

/** A later run can be made to read the same data, and will then give the same rows. */
export function canRunAgain({ settings }: ReadContext, { query, parents }: Binding): boolean {
  return settings.retentionDays > 0 && parents.every(({ id }) => id !== null) && givesSameRows(query);
}

/** The first page, and a spool for `keepResult` if there are more. */
export function runFirst(context: ReadContext, binding: Binding, limit: number, call: Call): Promise<FirstPage> {
  return run(context, binding, limit, canRunAgain(context, binding) ? FEW : MANY, call);
}

async function run(
  context: ReadContext,
  { query }: Binding,
  limit: number,
  depth: Depth,
  call: Call,
): Promise<FirstPage> {
  const folder = context.workers.stagingPath(call);
  let page: FirstPage | undefined;
  call.defer(() => (page?.more === false ? undefined : rm(folder, { recursive: true, force: true })));
  const spooling = { ...depth, path: join(folder, 'rows'), mostBytes: DEEPEST.bytes };
  page = await context.engine.firstPage(query, limit, spooling, call);
  return page;
}

/** Where the same query over the same data is kept already, that one stands, and `isOwn` is false. */
export async function keepResult(
  context: ReadContext,
  binding: Binding,
  { fingerprint, spool }: { fingerprint: string; spool: Spool | undefined },
  call: Call,
): Promise<{ result: KeptResult; isOwn: boolean }> {
  const rival = async (db: Db): Promise<KeptResult | undefined> =>
    isUnforeseeable(binding) ? undefined : findLatestResult(db, call.tenant.id, fingerprint);
  const earlier = await rival(context.registry.db);
  if (earlier) return { result: earlier, isOwn: false };
  if (!spool) throw noRoom();
  const file = await context.workers.run('keepRows', { spool }, call);
  const facts = {
    id: newResultId(fingerprint),
    fingerprint,
    sqlHash: sha256(binding.query.sql),
    parents: binding.parents,
    whole: spool.whole,
    createdAt: Date.now(),
  };
  const result = await publish(context, facts, file, rival, call);
  return { result, isOwn: result.id === facts.id };
}

/** Runs the query again, for rows up to `needed`. Those that were kept stay in their places. */
export async function deepen(
  context: ReadContext,
  binding: Binding,
  result: KeptResult,
  needed: number,
  call: Call,
): Promise<KeptResult> {
  const { workers, store } = context;
  if (needed > DEEPEST.rows) throw tooDeep(DEEPEST.rows);
  const [earlier] = await store.localPaths([result.storeKey], call);
  const further = {
    leastRows: needed,
    enoughRows: Math.min(Math.max(needed + ROWS_AHEAD, 4 * result.rows), DEEPEST.rows),
    enoughBytes: Math.max(8 * MIB, 16 * result.sizeBytes),
  };
  for (const depth of [further, ALL]) {
    const { spool, more } = await run(context, binding, 0, depth, call);
    if (!spool && more) throw noRoom();
    if (!spool) break;
    if (!spool.whole && spool.rows < needed) throw tooDeep(spool.rows);
    const file = await workers.run('keepRows', { spool, earlier }, call);
    // A run that holds every kept row proves that they are part of it.
    if (file.rows === spool.rows || (!spool.whole && givesSameRows(binding.query))) {
      const rival = async (db: Db): Promise<KeptResult | undefined> => {
        const latest = await findResult(db, call.tenant.id, result.id);
        if (!latest) throw resultEnded();
        return latest.storeKey === result.storeKey ? undefined : latest;
      };
      const deeper = await publish(context, { ...result, whole: spool.whole }, file, rival, call);
      await store.remove([result.storeKey]);
      return deeper;
    }
    if (spool.whole) break;
  }
  throw new CisternError(
    'limit_exceeded',
    `This query gives other rows each time that it runs, so its pages end at the ${result.rows} rows that were kept.`,
    'Store the result with derive_dataset, and page that with recall_dataset, or get it all with export_dataset.',
  );
}

/** Stores a file as a result's rows, unless a `rival` came first. Gives the one that stands. */
async function publish(
  { registry, store }: ReadContext,
  facts: Omit<KeptResult, 'storeKey' | 'expiresAt' | 'rows' | 'sizeBytes'>,
  { path, rows, sizeBytes }: KeptFile,
  rival: (tx: Db) => Promise<KeptResult | undefined>,
  call: Call,
): Promise<KeptResult> {
  const storeKey = `${KEYS.results(call.tenant.id)}${newId()}.parquet`;
  const own = { ...facts, storeKey, rows, sizeBytes, expiresAt: Date.now() + LIFETIME_MS };
  await store.putFile(storeKey, path, call.signal);
  let unused = [storeKey];
  call.defer(() => unused.length > 0 && store.remove(unused));
  const { result, ended } = await registry.write(call, async (tx) => {
    const other = await rival(tx);
    if (other) return { result: other, ended: [storeKey] };
    await saveResult(tx, call.tenant.id, own);
    return { result: own, ended: await trimResults(tx, call.tenant.id, OF_A_TENANT) };
  });
  unused = ended;
  return result;
}

/** A result lasts from its last use. A registry that cannot be written must not fail a read. */
export async function markUsed({ registry, log }: ReadContext, { id, expiresAt }: KeptResult): Promise<void> {
  const later = Date.now() + LIFETIME_MS;
  if (later - expiresAt < PROLONG_AFTER_MS) return;
  await prolongResult(registry.db, id, later).catch((err: unknown) => log.warn({ err }, 'A result was not prolonged.'));
}

function noRoom(): CisternError {
  const hint = 'Use recall_dataset, or a query whose result fits one page, until there is room.';
  return new CisternError('unavailable', "The server's disk is full, so a result cannot be kept for paging.", hint);
}

function tooDeep(rows: number): CisternError {
  const hint = 'Turn the order round, or store the result with derive_dataset and page that with recall_dataset.';
  return new CisternError('limit_exceeded', `The pages of this query end at row ${rows}.`, hint);
}
