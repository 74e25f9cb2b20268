import { type Binding, bindQuery, withQueryTimeout } from '../../../catalog/bind.ts';
import { followedIn } from '../../../catalog/resolve.ts';
import type { Call } from '../../../common/call.ts';
import { CisternError } from '../../../common/errors.ts';
import { buildPage } from '../../../formats/preview/build.ts';
import type { Page, Preview, Window } from '../../../formats/preview/page.ts';
import { findLatestResult, findResult, type KeptResult } from '../../../registry/results.ts';
import type { ReadContext } from '../../context.ts';
import { staleWarnings } from '../../history/stale.ts';
import { openResult, resultEnded } from './ended.ts';
import { fingerprintOf, isUnforeseeable } from './fingerprint.ts';
import { canRunAgain, deepen, keepResult, markUsed, runFirst } from './keep.ts';
import { advised, capped, withAdvice } from './window.ts';

export interface QueryRequest extends Window {
  sql: string;
  result_id?: string;
  explain?: boolean;
}

/** A page, and the result that it was cut from, if one is kept. */
type KeptPage = Page & { resultId?: string };

const NO_NEXT_PAGE = 'The server cannot keep the result now, so it has no next page. Filter or aggregate in SQL.';

export async function query(
  context: ReadContext,
  request: QueryRequest,
  untimed: Call,
): Promise<Preview & { cached: boolean }> {
  const call = withQueryTimeout(context, untimed);
  const window = capped(request);
  if (request.result_id && !request.explain) {
    const result = await openResult(context, request.result_id, request.sql, call);
    const page = await pageOf(context, result, window, () => bindAgain(context, request.sql, result, call), call);
    return replyOf(present(page, request), [], false);
  }
  const binding = await bindQuery(context, context.engine, request.sql, call);
  const stale = await staleWarnings(context, followedIn(binding.resolved), call);
  if (request.explain) {
    const lines = (await context.engine.explain(binding.query, call)).slice(window.offset).map((line) => [line]);
    const page = buildPage([{ name: 'plan', type: 'varchar' }], lines, window.limit);
    return replyOf(advised(page, request), stale, false);
  }
  const key = cacheKey(binding, request, call);
  const cached = key ? await readCached(context, key, call) : undefined;
  if (cached) return replyOf(cached, stale, true);
  const page = await (window.offset === 0 ? firstPage : laterPage)(context, binding, window, call);
  const preview = present(page, request);
  if (key && (page.resultId || !page.more)) context.caches.results?.set(key, preview);
  return replyOf(preview, stale, false);
}

function present(page: KeptPage, asked: Window): Preview {
  if (!page.resultId) return withAdvice(page, asked, NO_NEXT_PAGE);
  return { ...advised(page, asked, `result_id ${page.resultId}`), result_id: page.resultId };
}

function replyOf(
  { result_id, ...preview }: Preview,
  warnings: string[],
  cached: boolean,
): Preview & { cached: boolean } {
  const pinned = preview.truncated && result_id !== undefined && { result_id };
  return { ...preview, ...pinned, warnings: [...preview.warnings, ...warnings], cached };
}

/** Versions never change, so a result under this key is never out of date. Any other table may, and has no key. */
function cacheKey({ query: { facts }, resolved }: Binding, request: QueryRequest, call: Call): string | undefined {
  if (facts.volatile || resolved.some(({ kind }) => kind !== 'dataset')) return undefined;
  const versions = resolved.map((each) => each.cacheKey);
  return [call.tenant.id, request.limit, request.offset, ...versions, '\n', request.sql].join(' ');
}

/** A page is good only while its result lasts, since the next one may have another order. */
async function readCached(context: ReadContext, key: string, call: Call): Promise<Preview | undefined> {
  const preview = context.caches.results?.get(key);
  if (!preview?.result_id) return preview;
  const result = await findResult(context.registry.db, call.tenant.id, preview.result_id);
  if (result) await markUsed(context, result);
  return result && preview;
}

async function firstPage(context: ReadContext, binding: Binding, window: Window, call: Call): Promise<KeptPage> {
  const readsLive = binding.resolved.some(({ kind }) => kind === 'live') && !isUnforeseeable(binding);
  // A live table's fingerprint must be older than the rows that are kept under it, and one page needs none.
  const page = await (readsLive
    ? context.engine.firstPage(binding.query, window.limit, undefined, call)
    : runFirst(context, binding, window.limit, call));
  if (!page.more) return page;
  try {
    if (readsLive) return await laterPage(context, binding, window, call);
    const fingerprint = await fingerprintOf(context, binding, call);
    const { result, isOwn } = await keepResult(context, binding, { fingerprint, spool: page.spool }, call);
    return isOwn ? { ...page, resultId: result.id } : await pageOf(context, result, window, async () => binding, call);
  } catch (cause) {
    const error = context.registry.explain(cause);
    if (call.signal.aborted || !(error instanceof CisternError) || error.code !== 'unavailable') throw error;
    context.log.warn({ err: error.cause ?? error }, 'A result could not be kept.');
    return page;
  }
}

async function laterPage(context: ReadContext, binding: Binding, window: Window, call: Call): Promise<KeptPage> {
  const fingerprint = await fingerprintOf(context, binding, call);
  let result = await findLatestResult(context.registry.db, call.tenant.id, fingerprint);
  if (!result) {
    const { spool, ...page } = await runFirst(context, binding, 0, call);
    if (!page.more) return page;
    ({ result } = await keepResult(context, binding, { fingerprint, spool }, call));
  }
  return pageOf(context, result, window, async () => binding, call);
}

async function pageOf(
  context: ReadContext,
  result: KeptResult,
  window: Window,
  bind: () => Promise<Binding>,
  call: Call,
): Promise<KeptPage> {
  const { engine, registry, store, workers } = context;
  const needed = window.offset + window.limit + 1;
  await markUsed(context, result);
  let deeper: KeptResult | undefined;
  try {
    if (result.whole || result.rows >= needed) {
      const [path = ''] = await store.localPaths([result.storeKey], call);
      return { ...(await workers.run('keptPage', { path, window }, call)), resultId: result.id };
    }
    const binding = await bind();
    const page = canRunAgain(context, binding) && (await engine.pageInFixedOrder?.(binding.query, window, call));
    if (page) return { ...page, resultId: result.id };
    deeper = await deepen(context, binding, result, needed, call);
  } catch (error) {
    call.signal.throwIfAborted();
    // Another call may have replaced the file with a longer one, or ended the result.
    if ((await store.size(result.storeKey)) !== undefined) throw error;
    deeper = await findResult(registry.db, call.tenant.id, result.id);
    if (!deeper || deeper.storeKey === result.storeKey) throw resultEnded();
  }
  return pageOf(context, deeper, window, bind, call);
}

/** Binds the SQL to the very data that its result was made from. */
async function bindAgain(context: ReadContext, sql: string, result: KeptResult, call: Call): Promise<Binding> {
  const gone = (): CisternError =>
    resultEnded(`the data has changed, and only its first ${result.rows} rows were kept`);
  const recorded = result.parents.map((parent) => ({ ...parent, pinned: true }));
  const binding = await bindQuery(context, context.engine, sql, call, { recorded }).catch((error: unknown) =>
    Promise.reject(error instanceof CisternError && error.code === 'not_found' ? gone() : error),
  );
  if ((await fingerprintOf(context, binding, call)) !== result.fingerprint) throw gone();
  return binding;
}
