import { CisternError } from '../common/errors.ts';

export function baseUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new CisternError('invalid_argument', `The URL is not an HTTP address: ${text}`, 'Write http://HOST:PORT.');
  }
  return url.origin + url.pathname.replace(/(\/mcp)?\/*$/, '');
}
