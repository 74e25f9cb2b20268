import { CisternError } from '../common/errors.ts';
import { type Settings, tenancyOf } from '../settings/settings.ts';

/** What a proxy or an issuer vouches for. Each part is read only if the tenancy uses it, and throws if it is unfit. */
export interface Identity {
  subject(): string;
  namedTenant(): string;
  groups(): string[];
}

/** The one place where an identity becomes a tenant. No rule falls back on another. */
export function resolveTenant(settings: Settings, identity: Identity): string {
  switch (tenancyOf(settings)) {
    case 'named':
      return identity.namedTenant();
    case 'shared':
      return settings.sharedTenant ?? 'default';
    case 'identity':
      return identity.subject();
    case 'map':
      return lookUp(settings.tenantMap, identity);
  }
}

function lookUp(map: ReadonlyMap<string, string>, identity: Identity): string {
  const subject = identity.subject();
  const own = map.get(`subject:${subject}`);
  if (own !== undefined) return own;
  const [tenant, ...others] = new Set(identity.groups().flatMap((group) => map.get(`group:${group}`) ?? []));
  // Taking the first of several would move a caller between tenants whenever the groups came in another order.
  if (tenant !== undefined && others.length === 0) return tenant;
  throw new CisternError(
    'forbidden',
    `"${subject}" belongs to ${tenant === undefined ? 'no tenant' : 'several tenants, through groups'}.`,
    `Ask the operator to add subject:${subject} to CISTERN_TENANT_MAP.`,
  );
}
