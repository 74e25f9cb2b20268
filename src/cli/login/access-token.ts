import { CisternError, messageOf } from '../../common/errors.ts';
import { type Login, loginPath, readLogin, saveLogin, whileLocked } from './saved.ts';

const PATIENCE_MS = 30_000;

export function impatientFetch(url: string | URL, options?: RequestInit): Promise<Response> {
  return fetch(url, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
}

/** The token of the saved login for a server, if there is one. It is renewed if it is old, or is the `refused` one. */
export async function accessToken(dataDir: string, url: string, refused?: string): Promise<string | undefined> {
  const path = loginPath(dataDir, url);
  const isDue = (login: Login | undefined): login is Login =>
    login?.tokens.refresh_token !== undefined &&
    (login.tokens.access_token === refused || Date.now() >= (login.refreshAt ?? Number.POSITIVE_INFINITY));
  let login = await readLogin(path);
  if (isDue(login)) {
    login = await whileLocked(path, async () => {
      const latest = await readLogin(path);
      return isDue(latest) ? refresh(path, latest, url) : latest;
    });
  }
  return login?.tokens.access_token;
}

async function refresh(path: string, login: Login, url: string): Promise<Login> {
  const { OAuthError, refreshAuthorization } = await import('@modelcontextprotocol/client');
  const { issuer, metadata, clientInformation, resource } = login;
  const tokens = await refreshAuthorization(issuer, {
    metadata,
    clientInformation,
    resource,
    refreshToken: login.tokens.refresh_token as string,
    fetchFn: impatientFetch,
  }).catch((error: unknown) => {
    const message = `The login could not be renewed at ${issuer}: ${messageOf(error)}`;
    throw error instanceof OAuthError && /^(invalid|unauthorized)_/.test(error.code)
      ? new CisternError('unauthenticated', message, `Run \`cistern login --url ${url}\`.`)
      : new CisternError('unavailable', message, 'Try again when the issuer is back.');
  });
  return saveLogin(path, login, tokens);
}
