import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Scope } from '../../common/call.ts';
import type { ConsoleConfig } from '../../http/console.ts';

/** Each implies the ones before it. */
export const ACCESS: Record<Scope, string> = {
  none: 'None',
  read: 'Read only',
  write: 'Read and write',
  admin: 'Admin',
};

export interface Session {
  auth: ConsoleConfig['auth'];
  tenant: string;
  /** The names of the tools that the server offers. */
  tools: Set<string>;
  may(needed: Scope): boolean;
}

export function implies(held: Scope, needed: Scope): boolean {
  const scopes = Object.keys(ACCESS);
  return scopes.indexOf(held) >= scopes.indexOf(needed);
}

export const SessionContext = createContext<Session>({ auth: 'local', tenant: '', tools: new Set(), may: () => false });

export function useSession(): Session {
  return useContext(SessionContext);
}
