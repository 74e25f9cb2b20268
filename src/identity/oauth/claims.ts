import type { JWTPayload } from 'jose';
import { CisternError } from '../../common/errors.ts';
import type { Settings } from '../../settings/settings.ts';
import { type Caller, NAME } from '../caller.ts';
import { highestLevel, narrowedTo, splitList } from '../grants.ts';
import { resolveTenant } from '../tenancy.ts';

export function invalidToken(fault: string): CisternError {
  return new CisternError(
    'unauthenticated',
    `The access token ${fault}.`,
    'Get a new one. For the cistern command, run `cistern login --url URL`.',
  );
}

/** The caller that a verified token stands for. */
export function callerOf(claims: JWTPayload, settings: Settings): Caller {
  const { sub: subject } = claims;
  if (!isName(subject)) throw invalidToken('has no valid "sub" claim');
  // Its issuer meant it to be useless without a proof of possession, which is not checked here.
  if (claims.cnf !== undefined) throw invalidToken('is bound to a key, and only bearer tokens are taken');
  const tenant = resolveTenant(settings, {
    subject: () => subject,
    namedTenant: () => nameIn(claims, settings.tenantClaim as string),
    groups: () => listIn(claims, settings.groupsClaim, (group) => [group]) ?? [],
  });
  // Entra ID and Okta call it `scp`.
  const scopes = listIn(claims, claims.scope === undefined ? 'scp' : 'scope', (text) => text.split(' ')) ?? [];
  const datasets = listIn(claims, settings.datasetsClaim, splitList);
  return { tenant, subject, scope: highestLevel(scopes, settings.oauthScopePrefix), ...narrowedTo(datasets) };
}

/** A claim by its whole name, which may be a URL, or else by a dotted path such as `realm_access.roles`. */
function claimAt(claims: JWTPayload, name: string): unknown {
  const own = (holder: unknown, key: string): unknown =>
    typeof holder === 'object' && holder !== null && Object.hasOwn(holder, key) ? Reflect.get(holder, key) : undefined;
  return Object.hasOwn(claims, name) ? claims[name] : name.split('.').reduce(own, claims);
}

function isName(value: unknown): value is string {
  return typeof value === 'string' && NAME.test(value);
}

function nameIn(claims: JWTPayload, name: string): string {
  const value = claimAt(claims, name);
  const only: unknown = Array.isArray(value) && value.length === 1 ? value[0] : value;
  if (isName(only)) return only;
  throw unfitClaim(name, 'name one tenant');
}

/** A claim of another shape is refused: to ignore it would lift a restriction. */
function listIn(claims: JWTPayload, name: string, split: (text: string) => string[]): string[] | undefined {
  const value = claimAt(claims, name);
  if (value === undefined) return undefined;
  if (typeof value === 'string') return split(value);
  if (Array.isArray(value) && value.every((item) => typeof item === 'string')) return value;
  throw unfitClaim(name, 'be a string or a list of strings');
}

/** Not a 401, since signing in again would bring the same claim. */
function unfitClaim(name: string, rule: string): CisternError {
  return new CisternError(
    'forbidden',
    `The access token's "${name}" claim must ${rule}.`,
    'Ask the operator to correct it at the issuer.',
  );
}
