import { createRemoteJWKSet, customFetch, errors, type FetchImplementation, type JWTVerifyGetKey } from 'jose';
import { CisternError } from '../../common/errors.ts';
import type { Logger } from '../../common/log.ts';
import { discoverIssuer } from './discovery.ts';

/** Public-key algorithms only. With an HMAC, the issuer's public key would serve as a secret that everyone knows. */
export const ALGORITHMS = [
  ...['RS', 'PS', 'ES'].flatMap((family) => [256, 384, 512].map((bits) => `${family}${bits}`)),
  'EdDSA',
  'Ed25519',
];

/** How long a key is still believed after the issuer withdraws it. */
const CACHE_MS = 600_000;
/** The pause after a fetch, so that a flood of made-up key ids does not reach the issuer. */
const COOLDOWN_MS = 1000;

/** The issuer's keys, fetched at first use, so that the server can start while the issuer is down. */
export function issuerKeys(issuer: string, log: Logger): JWTVerifyGetKey {
  // Found anew for each fetch, so that keys which move are followed.
  const fetchKeys = async (_: string, options: RequestInit): Promise<Response> =>
    fetch((await discoverIssuer(issuer)).jwks_uri, options);
  const keys = createRemoteJWKSet(new URL(issuer), {
    cacheMaxAge: CACHE_MS,
    cooldownDuration: COOLDOWN_MS,
    [customFetch]: pausingAfterFailure(fetchKeys, log),
  });

  return async (header, token) => {
    try {
      return await keys(header, token);
    } catch (cause) {
      if (cause instanceof errors.JWKSNoMatchingKey || cause instanceof errors.JWKSMultipleMatchingKeys) throw cause;
      // A 401 would make clients throw good tokens away.
      throw new CisternError(
        'unavailable',
        "The token cannot be checked, because the issuer's keys cannot be fetched.",
        'Try again with the same token. The operator can run `cistern doctor`.',
        { cause },
      );
    }
  };
}

/** jose pauses only after a success, which would let every request hit an issuer that is in trouble. */
function pausingAfterFailure(fetchKeys: FetchImplementation, log: Logger): FetchImplementation {
  let failure: { until: number; error: unknown } | undefined;
  return async (url, options) => {
    if (failure && Date.now() < failure.until) throw failure.error;
    try {
      const response = await fetchKeys(url, options);
      if (response.status === 200) return response;
      await response.body?.cancel();
      throw new Error(`${response.url} gave HTTP ${response.status}.`);
    } catch (error) {
      failure = { until: Date.now() + COOLDOWN_MS, error };
      log.warn({ err: error }, "The issuer's keys could not be fetched.");
      throw error;
    }
  };
}
