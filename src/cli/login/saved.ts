import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type {
  AuthorizationServerMetadata,
  OAuthClientInformationMixed,
  OAuthTokens,
} from '@modelcontextprotocol/client';
import { CisternError, codeOf } from '../../common/errors.ts';
import { sha256 } from '../../common/ids.ts';

const RETRY_MS = 50;
const LONGEST_MARGIN_SECONDS = 30;

/** Where a login came from. A refresh token goes back only there, whatever the server names later. */
export interface Grantor {
  issuer: string;
  metadata: AuthorizationServerMetadata;
  clientInformation: OAuthClientInformationMixed;
  resource: string;
}

export interface Login extends Grantor {
  tokens: OAuthTokens;
  /** In epoch milliseconds, shortly before the access token expires. */
  refreshAt?: number;
}

/** One file for each server, so that a token is never sent to another. */
export function loginPath(dataDir: string, url: string): string {
  return join(dataDir, 'logins', `${sha256(url).slice(0, 32)}.json`);
}

export async function readLogin(path: string): Promise<Login | undefined> {
  try {
    return JSON.parse(await readFile(path, 'utf8'));
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    if (!(error instanceof SyntaxError)) throw error;
    throw new CisternError('unauthenticated', `The login in ${path} is damaged.`, 'Run `cistern login` again.');
  }
}

/** Call it within `whileLocked`. */
export async function saveLogin(path: string, grantor: Grantor, tokens: OAuthTokens): Promise<Login> {
  const { expires_in: life } = tokens;
  const refreshAt = life && Date.now() + (life - Math.min(life / 2, LONGEST_MARGIN_SECONDS)) * 1000;
  const login = { ...grantor, tokens, refreshAt };
  const draft = `${path}.new`;
  await rm(draft, { force: true });
  await writeFile(draft, JSON.stringify(login), { mode: 0o600, flag: 'wx' });
  await rename(draft, path);
  return login;
}

/** An issuer that sees one refresh token twice takes it for stolen and ends the login, so commands take turns. */
export async function whileLocked<Result>(path: string, work: () => Promise<Result>): Promise<Result> {
  const { lockFile } = await import('../../folder/file-lock.ts');
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  for (;;) {
    const lock = lockFile(`${path}.lock`, 0);
    if (lock) return work().finally(() => lock.release());
    await sleep(RETRY_MS * (1 + Math.random()));
  }
}
