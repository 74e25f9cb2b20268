import { canBeReference, fullName } from '../../catalog/reference/schemas.ts';
import { sha256 } from '../../common/ids.ts';
import { rehome } from '../../datasets/reference/rehome.ts';
import { NO_TENANT, readArrivals, recordArrival } from '../../registry/arrivals.ts';
import { type CatalogEntry, readOperatorTables } from '../../registry/iceberg-catalog.ts';
import type { Db } from '../../registry/tables.ts';
import { KEYS } from '../../store/keys.ts';
import { type Copy, copyFiles, type FileMove, type Install } from './files.ts';

const ITEM = 'reference/';

export interface ReferencePlan {
  tables: CatalogEntry[];
  files: FileMove[];
  warnings: string[];
}

/** A table that has arrived once is the target's from then on, to keep, replace or drop. */
export async function planReferences(source: Install, target: Db): Promise<ReferencePlan> {
  const root = source.store.uri('');
  const arrived = await readArrivals(target, NO_TENANT, ITEM);
  const present = new Set((await readOperatorTables(target)).map(fullName));
  const [plan, staying] = [{ tables: [], files: [], warnings: [] } as ReferencePlan, [] as CatalogEntry[]];
  for (const entry of (await readOperatorTables(source.db)).filter(({ namespace }) => canBeReference(namespace))) {
    const name = fullName(entry);
    if (arrived.has(itemOf(source, entry))) staying.push(entry);
    else if (present.has(name))
      plan.warnings.push(`The target has a reference table "${name}" already, which is kept.`);
    else if (entry.location.startsWith(root)) plan.tables.push(entry);
    else plan.warnings.push(`The table "${name}" lies outside the store, and was not copied.`);
  }
  const holds = (tables: CatalogEntry[], key: string): boolean =>
    tables.some(({ location }) => (root + key).startsWith(location.replace(/(metadata\/)?[^/]*$/, '')));
  for await (const { key, sizeBytes } of source.store.list(KEYS.reference)) {
    if (holds(plan.tables, key) || !holds(staying, key)) plan.files.push({ from: key, to: key, sizeBytes });
  }
  return plan;
}

export async function copyReferences(
  copy: Copy,
  { tables, files, warnings }: ReferencePlan,
): Promise<{ count: number; warnings: string[] }> {
  const { source, target, call } = copy;
  await copyFiles(copy, files, 'reference tables');
  const left: string[] = [];
  for (const entry of tables) {
    const faults = await rehome(target, [entry], source.store.uri(''), call);
    if (faults.length === 0) await recordArrival(target.registry.db, NO_TENANT, ITEM + itemOf(source, entry));
    left.push(...faults);
  }
  return { count: tables.length - left.length, warnings: [...warnings, ...left] };
}

/** Each load of a table has a folder of its own, and keeps it when the store moves. */
function itemOf({ store }: Install, entry: CatalogEntry): string {
  return sha256(`${fullName(entry)} ${entry.location.slice(store.uri('').length).replace(/[^/]*$/, '')}`);
}
