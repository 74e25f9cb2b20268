import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { ConsoleConfig } from '../../http/console.ts';

export interface Session {
  auth: ConsoleConfig['auth'];
  tenant: string;
  /** The names of the tools that the server offers. */
  tools: Set<string>;
}

export const SessionContext = createContext<Session>({ auth: 'local', tenant: '', tools: new Set() });

export function useSession(): Session {
  return useContext(SessionContext);
}
