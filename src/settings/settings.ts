import { isIPv4 } from 'node:net';
import type { z } from 'zod';
import { CisternError } from '../common/errors.ts';
import { DEFINITIONS, type SettingDefinition } from './definitions.ts';

export type SettingName = keyof typeof DEFINITIONS;

export type Settings = { [Name in SettingName]: z.output<(typeof DEFINITIONS)[Name]['schema']> };

export const SETTINGS: Record<SettingName, SettingDefinition> = DEFINITIONS;

type Values = Record<string, string | undefined>;

export function flagName(name: string): string {
  return `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
}

export function variableName(name: string): string {
  return `CISTERN_${name.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
}

/** Reads every setting from `flags`, then from the environment. An empty value counts as absent. */
export function loadSettings(flags: Values = {}, env: Values = process.env): Settings {
  const entries = Object.entries(SETTINGS).map(([name, definition]) => {
    const text = flags[name] || env[variableName(name)] || undefined;
    const parsed = definition.schema.safeParse(text);
    if (parsed.success) return [name, parsed.data];
    const given = flags[name] ? flagName(name) : variableName(name);
    throw new CisternError(
      'invalid_argument',
      `${given}${definition.secret ? '' : ` is "${text}", which`} is not valid: ${parsed.error.issues[0]?.message}`,
      definition.description,
    );
  });
  return Object.fromEntries(entries) as Settings;
}

/** Whether a host stands for all of the machine's addresses, so that no link can name it. */
export function isWildcard(host: string): boolean {
  return /^[0.:]+$/.test(host);
}

export function isLoopback(host: string): boolean {
  return ['localhost', '::1', '[::1]'].includes(host) || (isIPv4(host) && host.startsWith('127.'));
}

/** Whether nobody on the network can change what this URL serves, or read what is sent to it. */
export function isSecureUrl(url: string): boolean {
  if (!URL.canParse(url)) return false;
  const { protocol, hostname } = new URL(url);
  return protocol === 'https:' || (protocol === 'http:' && isLoopback(hostname));
}

/** Where clients sign in. Only for `oauth`, which always has an issuer. */
export function authorizationServerOf({ oauthAuthorizationServer, oauthIssuer }: Settings): string {
  return oauthAuthorizationServer ?? (oauthIssuer as string);
}

export function tenancyOf({ tenancy, auth }: Settings): NonNullable<Settings['tenancy']> {
  return tenancy ?? (auth === 'oauth' ? 'identity' : 'named');
}
