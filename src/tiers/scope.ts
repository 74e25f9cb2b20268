import { literal, tenantKey } from '../clickhouse/sql.ts';
import type { Call } from '../common/call.ts';
import { CisternError } from '../common/errors.ts';
import { sha256 } from '../common/ids.ts';

export const CONVERSATION = 'conversation';

/** The condition that keeps a query to one domain of the caller's tenant. */
export function inDomain(call: Call, domain: string): string {
  return `tenant = ${tenantKey(call.tenant)} AND domain = ${literal(domain)}`;
}

export function checkNotReserved(domain: string): void {
  if (domain !== CONVERSATION) return;
  const hint = 'Choose another domain, or use add_messages and add_memory.';
  throw new CisternError('invalid_argument', `The domain "${CONVERSATION}" is kept for messages and facts.`, hint);
}

/** The same for every try of a call that has an idempotency key, and '' for any other. */
export function writeKey({ receipt }: Call): string {
  return receipt ? sha256(`${receipt.key} ${receipt.request}`).slice(0, 24) : '';
}
