import type { Dataset } from '../registry/datasets.ts';
import type { Settings } from '../settings/settings.ts';

const DAY_MS = 86_400_000;

/** What was superseded or forgotten at or before this time is gone, whether or not upkeep has removed it yet. */
export function retentionCutoff({ retentionDays }: Settings): number {
  return retentionDays === 0 ? Number.MAX_SAFE_INTEGER : Math.floor(Date.now() - retentionDays * DAY_MS);
}

/** Null when a forgotten dataset cannot be restored any more. */
export function restorableUntil(
  { retentionDays }: Settings,
  { forgottenAt, expiresAt }: Pick<Dataset, 'forgottenAt' | 'expiresAt'>,
): number | null {
  const until = Math.min((forgottenAt ?? 0) + retentionDays * DAY_MS, expiresAt ?? Number.POSITIVE_INFINITY);
  return retentionDays > 0 && until > Date.now() ? until : null;
}
