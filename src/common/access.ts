import type { Caller, Scope } from './call.ts';
import { canonicalName } from './dataset-name.ts';
import { CisternError, MissingScope } from './errors.ts';

/** Each implies the ones before it. */
const SCOPES: Scope[] = ['none', 'read', 'write', 'admin'];

export function hasScope({ scope }: Caller, needed: Scope): boolean {
  return SCOPES.indexOf(scope) >= SCOPES.indexOf(needed);
}

export function checkScope(caller: Caller, needed: Scope): void {
  if (!hasScope(caller, needed)) throw new MissingScope(needed);
}

/** `name` is as SQL writes it, without a version. */
export function mayUse({ datasets }: Caller, name: string): boolean {
  return datasets?.some((pattern) => matchesName(pattern, name)) ?? true;
}

/** Such a caller is given datasets as they are now, and not their past. */
export function isNarrowed(caller: Caller): boolean {
  return !mayUse(caller, '*');
}

/** A `*` at the end of a pattern stands for any ending. */
export function matchesName(pattern: string, name: string): boolean {
  return pattern.endsWith('*') ? name.startsWith(pattern.slice(0, -1)) : name === pattern;
}

/** A list of datasets as people write it. */
export function toPatterns(names: readonly string[]): string[] {
  const patterns = names.map((name) => canonicalName(name.trim())).filter(Boolean);
  // A sigma before the star may end its word or not, and has another form for each.
  return patterns.flatMap((pattern) => (pattern.endsWith('ς*') ? [pattern, `${pattern.slice(0, -2)}σ*`] : pattern));
}

/** The caller, left with those of `patterns` that it already had. */
export function narrow(caller: Caller, patterns: string[] | undefined): Caller {
  if (!patterns) return caller;
  const within = (inner: string[], outer: string[]): string[] =>
    inner.filter((name) => outer.some((pattern) => covers(pattern, name)));
  const { datasets = ['*'] } = caller;
  return { ...caller, datasets: [...new Set([...within(patterns, datasets), ...within(datasets, patterns)])] };
}

/** Whether `outer` matches every name that `inner` does. */
function covers(outer: string, inner: string): boolean {
  return outer === inner || (outer.endsWith('*') && matchesName(outer, inner.replace(/\*$/, '')));
}

/** The answer is the same whether or not the table exists. */
export function checkAllowed(caller: Caller, name: string, shownAs = `"${name}"`): void {
  if (mayUse(caller, name)) return;
  const hint = 'list_memory lists the ones that you may use.';
  throw new CisternError('forbidden', `${shownAs} is not among the datasets that you were given.`, hint);
}
