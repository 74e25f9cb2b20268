import { toPatterns } from '../common/access.ts';
import type { Caller } from '../common/call.ts';

/** Each implies those before it. */
export const LEVELS = ['read', 'write', 'admin'] as const;

export function oauthScope(level: string): string {
  return `cistern:${level}`;
}

/** What a client is first told to ask for. Not every client can step up, and one that only reads remembers nothing. */
export const USUAL_SCOPES = `${oauthScope('read')} ${oauthScope('write')}`;

export function highestLevel(scopes: readonly string[]): Caller['scope'] {
  return LEVELS.findLast((level) => scopes.includes(oauthScope(level))) ?? 'none';
}

export function splitList(text: string): string[] {
  return text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
}

/** An empty list allows no dataset. Only an absent one allows all. */
export function narrowedTo(datasets: readonly string[] | undefined): Pick<Caller, 'datasets'> {
  return datasets ? { datasets: toPatterns(datasets) } : {};
}
