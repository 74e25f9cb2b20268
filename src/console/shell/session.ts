import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { ConsoleConfig } from '../../http/console.ts';

export interface Session {
  auth: ConsoleConfig['auth'];
  tenant: string;
  /** The names of the tools that the server offers. */
  tools: Set<string>;
  /** Only an OAuth issuer tells the console so. Behind a proxy, a reader finds out when a write is refused. */
  readOnly: boolean;
}

export const SessionContext = createContext<Session>({ auth: 'local', tenant: '', tools: new Set(), readOnly: false });

export function useSession(): Session {
  return useContext(SessionContext);
}
