import type { Logger } from '../common/log.ts';
import type { Settings } from '../settings/settings.ts';
import type { Identify } from './caller.ts';
import { identifyLocally } from './local.ts';
import { identifyByProxy } from './proxy.ts';

/** `resource` gives the public /mcp URL, which is not known until the server listens. */
export async function createIdentify(settings: Settings, log: Logger, resource: () => string): Promise<Identify> {
  if (settings.auth === 'local') return identifyLocally(settings);
  if (settings.auth === 'proxy') return identifyByProxy(settings);
  const { identifyByToken } = await import('./oauth/token.ts');
  return identifyByToken(settings, log, resource);
}
