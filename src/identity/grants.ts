import { toPatterns } from '../common/access.ts';
import type { Caller } from '../common/call.ts';

/** Each implies those before it. */
export const LEVELS = ['read', 'write', 'admin'] as const;

export type AccessLevel = (typeof LEVELS)[number];

export function oauthScope(level: string, prefix = ''): string {
  return `${prefix}cistern:${level}`;
}

export function scopesUpTo(level: AccessLevel, prefix?: string): string[] {
  return LEVELS.slice(0, LEVELS.indexOf(level) + 1).map((each) => oauthScope(each, prefix));
}

/** The prefix of the scopes that a server advertises, which may be empty. */
export function prefixOf(advertised: readonly string[] = []): string {
  const bare = oauthScope('read');
  return advertised.find((scope) => scope.endsWith(`/${bare}`))?.slice(0, -bare.length) ?? '';
}

/** Entra ID is asked for scopes with their prefix, and leaves it out of the token. */
export function highestLevel(scopes: readonly string[], prefix?: string): Caller['scope'] {
  const isHeld = (level: string): boolean =>
    scopes.includes(oauthScope(level)) || scopes.includes(oauthScope(level, prefix));
  return LEVELS.findLast(isHeld) ?? 'none';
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
