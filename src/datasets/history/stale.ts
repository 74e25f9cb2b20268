import { hasScope } from '../../common/access.ts';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { listNames } from '../../common/text.ts';
import { scanSql } from '../../guard/tokens.ts';
import { type Dataset, findDatasetsById } from '../../registry/datasets.ts';
import { isFollowed, readParents } from '../../registry/lineage.ts';
import { findVersion } from '../../registry/versions.ts';
import { nameKey } from '../../schema/names.ts';
import type { ReadContext } from '../context.ts';
import { planRefresh } from './plan.ts';

/** Each costs a walk up its lineage, and a few sentences of the reply. */
const MOST_ADVISED = 4;

/** For whatever reads these datasets' latest versions. A refresh is advised only where it can work. */
export async function staleWarnings(context: ReadContext, datasets: Dataset[], call: Call): Promise<string[]> {
  const stale = datasets.filter((dataset) => dataset.stale);
  const warnings: string[] = [];
  for (const dataset of stale.slice(0, MOST_ADVISED)) {
    const obstacle = await whyNoRefresh(context, dataset, call);
    const advice = obstacle === null ? 'refresh_dataset rebuilds it.' : `It cannot be rebuilt. ${obstacle}`;
    warnings.push(`${staleNotice([dataset])} ${advice}`);
  }
  return [...warnings, ...staleNotice(stale.slice(MOST_ADVISED))];
}

/** The same without advice. */
export function staleNotice(datasets: Dataset[]): string[] {
  const names = datasets.filter(({ stale }) => stale).map(({ name }) => name);
  return names.length === 0 ? [] : [`Read from stale data: a source of ${listNames(names)} has changed since.`];
}

/** Why this caller's refresh of a stale dataset would fail, and what to do instead. Null when nothing is known to stop it. */
export async function whyNoRefresh(context: ReadContext, dataset: Dataset, call: Call): Promise<string | null> {
  if (!dataset.stale) return null;
  try {
    for (const step of await planRefresh(context, dataset, call)) {
      const lost = await lostColumn(context, step);
      if (lost) return lost;
    }
  } catch (error) {
    if (!(error instanceof CisternError)) throw error;
    return `${error.message} ${error.hint}`;
  }
  return hasScope(call.caller, 'write') ? null : 'That takes the write scope: ask someone who has it.';
}

/** Goes by the words of the SQL, which is enough to withhold advice, though not to refuse a refresh. */
async function lostColumn(
  { registry: { db } }: ReadContext,
  { name, tenantId, head }: Dataset,
): Promise<string | undefined> {
  const parents = (await readParents(db, head)).filter(isFollowed);
  const sources = await findDatasetsById(
    db,
    tenantId,
    parents.flatMap(({ id }) => id ?? []),
  );
  const present = new Set(sources.flatMap((source) => source.head.columns.map((column) => nameKey(column.name))));
  for (const { id, version, name: source } of parents) {
    const read = await findVersion(db, id ?? '', version ?? 0);
    const lost = read?.columns.filter((column) => !present.has(nameKey(column.name))) ?? [];
    if (lost.length === 0) continue;
    const words = scanSql(head.sql ?? '').tokens.filter(({ kind }) => kind === 'word' || kind === 'name');
    const named = new Set(words.map(({ value }) => nameKey(value)));
    if (!lost.some((column) => named.has(nameKey(column.name)))) continue;
    return `The SQL of "${name}" names a column that "${source}" no longer has. Derive "${name}" again with other SQL, in mode "replace".`;
  }
  return undefined;
}
