import { timingSafeEqual } from 'node:crypto';
import { CisternError } from '../common/errors.ts';
import { sha256 } from '../common/ids.ts';
import type { Settings } from '../settings/settings.ts';
import { type Identify, nameInHeader } from './caller.ts';

export const SECRET_HEADER = 'x-cistern-proxy-secret';
const SUBJECT_HEADER = 'x-cistern-subject';

/** Believes the tenant and subject headers of whoever knows the shared secret. */
export function identifyByProxy({ proxySecret, tenantHeader }: Settings): Identify {
  return (request) => {
    const given = request.headers[SECRET_HEADER];
    if (proxySecret === undefined || typeof given !== 'string' || !isSame(given, proxySecret)) {
      throw new CisternError(
        'unauthenticated',
        `The ${SECRET_HEADER} header is ${given === undefined ? 'missing' : 'wrong'}.`,
        'Call through the proxy in front of this server. The cistern command sends it from CISTERN_PROXY_SECRET.',
      );
    }
    const tenant = nameInHeader(request, tenantHeader);
    // A default would put everyone behind a misconfigured proxy into one tenant.
    if (tenant === undefined) {
      throw new CisternError(
        'invalid_argument',
        `The ${tenantHeader} header is missing.`,
        'With CISTERN_AUTH=proxy, the proxy must name the tenant in every request.',
      );
    }
    return { tenant, subject: nameInHeader(request, SUBJECT_HEADER) ?? 'proxy' };
  };
}

/** Digests have one length, so the time taken tells neither the secret's text nor its length. */
function isSame(given: string, secret: string): boolean {
  return timingSafeEqual(Buffer.from(sha256(given)), Buffer.from(sha256(secret)));
}
