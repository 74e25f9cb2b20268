import { isNarrowed, mayUse } from '../../common/access.ts';
import type { Call } from '../../common/call.ts';
import { takeWithin } from '../../common/json.ts';
import { listNames } from '../../common/text.ts';
import { readBackups } from '../../registry/backups.ts';
import { readHolders } from '../../registry/copies.ts';
import type { Db } from '../../registry/tables.ts';
import type { Settings } from '../../settings/settings.ts';

const HOUR_MS = 3_600_000;
const [NAME_BYTES, TIER_BYTES, BACKUP_BYTES] = [12_000, 6000, 3000];
/** ClickHouse removes expired rows only when it next merges. */
const REMOVAL_HOURS = 24;
const NAMED_IN_A_WARNING = 5;

/** The copies that an erasure leaves, because someone chose to make them. */
export interface Remains {
  datasets: string[];
  tier_copies: { table: string; domain: string }[];
  backups: string[];
  warnings: string[];
}

export interface ErasedSources {
  /** Datasets, by id, or tier tables. */
  sources: string[];
  /** When the first of the rows was stored. */
  since: number;
  /** The one version that is not erased. */
  kept?: { id: string; version: number };
}

export async function findRemains(
  settings: Settings,
  db: Db,
  { sources, since, kept }: ErasedSources,
  call: Call,
): Promise<Remains> {
  const holders = await readHolders(db, call.tenant.id, sources, kept);
  const visible = holders.datasets.filter(({ name }) => mayUse(call.caller, name));
  const names = (found: { name: string }[]): string[] => [...new Set(found.map(({ name }) => name))].sort();
  const [datasets, forgotten] = [names(visible), names(visible.filter((holder) => holder.forgotten))];
  const lifeHours: Record<string, number> = { 'hot.events': settings.hotHours, 'hot.cases': 24 * settings.caseDays };
  const hasEnded = (table: string, copiedAt: number): boolean =>
    Date.now() > copiedAt + ((lifeHours[table] ?? Infinity) + REMOVAL_HOURS) * HOUR_MS;
  const loads = holders.tiers.filter(({ table, copiedAt }) => mayUse(call.caller, table) && !hasEnded(table, copiedAt));
  const places = new Map(loads.map(({ table, domain }) => [`${table} in domain ${domain}`, { table, domain }]));
  const backups = await readBackups(db, since);
  const listed = {
    datasets: takeWithin(datasets, NAME_BYTES),
    tier_copies: takeWithin([...places.values()], TIER_BYTES),
    backups: takeWithin(backups, BACKUP_BYTES),
  };
  const unlisted = datasets.length + places.size + backups.length - Object.values(listed).flat().length;
  const said = (what: string, found: string[], remedy: string): string[] =>
    found.length > 0 ? [`${what}: ${listNames(found, NAMED_IN_A_WARNING)}. ${remedy}`] : [];
  const warnings = [
    ...said('These derived datasets may keep copies', datasets, 'forget_dataset with purge erases one.'),
    ...said(
      'These of them are forgotten',
      forgotten,
      'They keep their rows until they are purged, or their retention ends.',
    ),
    ...said('The rows may have been copied to', [...places.keys()], 'forget_memory erases them.'),
    ...said('These backups may keep copies', backups, 'They do until they are pruned, or the operator deletes them.'),
    ...(unlisted > 0 ? [`${unlisted} more copies do not fit in this reply.`] : []),
    ...(isNarrowed(call.caller) ? ['Only copies among the datasets that you were given are named.'] : []),
  ];
  return { ...listed, warnings };
}
