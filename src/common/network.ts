import { codeOf } from './errors.ts';

const NETWORK_CODES = /^(ECONN(REFUSED|RESET|ABORTED)|ETIMEDOUT|EPIPE|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH)$/;

export function isNetworkError(error: unknown): boolean {
  return NETWORK_CODES.test(codeOf(error) ?? '');
}
