import { isSecureUrl, isWildcard, type Settings, tenancyOf, variableName } from './settings.ts';

type Refuse = (message: string, hint: string) => never;

export function checkIdentity(settings: Settings, refuse: Refuse): void {
  if (settings.auth === 'proxy' && !settings.proxySecret && !settings.proxyAddresses?.rules.length) {
    refuse(
      'CISTERN_AUTH=proxy needs CISTERN_PROXY_SECRET or CISTERN_PROXY_ADDRESSES.',
      'Make a secret with `openssl rand -hex 32`.',
    );
  }
  if (settings.auth === 'oauth') checkOauth(settings, refuse);
  if (settings.auth !== 'local') checkTenancy(settings, refuse);
}

function checkOauth({ oauthIssuer, oauthAuthorizationServer, host, publicUrl }: Settings, refuse: Refuse): void {
  if (!oauthIssuer) refuse('CISTERN_AUTH=oauth needs CISTERN_OAUTH_ISSUER.', "Set it to your tokens' `iss`.");
  if (!isSecureUrl(oauthIssuer)) {
    refuse('CISTERN_OAUTH_ISSUER must use https, except on loopback.', 'Over http, its keys could be replaced.');
  }
  if (oauthAuthorizationServer && !isSecureUrl(oauthAuthorizationServer)) {
    refuse('CISTERN_OAUTH_AUTHORIZATION_SERVER must use https, except on loopback.', 'Users sign in there.');
  }
  if (isWildcard(host) && !publicUrl) {
    refuse(
      `CISTERN_AUTH=oauth tells clients this server's address, and "${host}" is none.`,
      'Set CISTERN_PUBLIC_URL to the URL at which callers reach this server.',
    );
  }
}

/** A setting that the tenancy ignores is refused, or a map that seems to keep people out would let them all in. */
function checkTenancy(settings: Settings, refuse: Refuse): void {
  const tenancy = tenancyOf(settings);
  const isOauth = settings.auth === 'oauth';
  const parts = [
    { owner: 'map', name: 'tenantMap', isSet: settings.tenantMap.size > 0, isNeeded: true },
    { owner: 'named', name: 'tenantClaim', isSet: isOauth && settings.tenantClaim !== undefined, isNeeded: isOauth },
    { owner: 'shared', name: 'sharedTenant', isSet: settings.sharedTenant !== undefined, isNeeded: false },
  ];
  for (const { owner, name, isSet, isNeeded } of parts) {
    const variable = variableName(name);
    if (isSet && tenancy !== owner) {
      refuse(`${variable} has no effect in the tenancy "${tenancy}".`, `Set CISTERN_TENANCY=${owner}, or unset it.`);
    }
    if (isNeeded && !isSet && tenancy === owner) {
      refuse(`CISTERN_TENANCY=${owner} needs ${variable}.`, 'Set it, or choose another tenancy.');
    }
  }
}
