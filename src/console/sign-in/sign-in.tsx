import type { ComponentChildren, JSX } from 'preact';
import type { ConsoleConfig } from '../../http/console.ts';
import { requestJson, setCredentials } from '../api/request.ts';
import { Loaded } from '../components/states.tsx';
import { useLoad } from '../hooks/use-load.ts';
import { SessionContext } from '../shell/session.ts';

export function SignIn({ children }: { children(account: ComponentChildren): JSX.Element }): JSX.Element {
  const session = useLoad(async () => {
    const config = await requestJson<ConsoleConfig>('console/config');
    const { auth } = config;
    const chosen = sessionStorage.getItem('cistern.tenant');
    if (config.auth === 'local' && chosen)
      setCredentials({ headers: async () => ({ [config.tenant_header]: chosen }) });
    const { tenant, tools } = await requestJson<{ tenant: string; tools: { name: string }[] }>('api/tools');
    return { auth, tenant, tools: new Set(tools.map(({ name }) => name)) };
  });
  return (
    <Loaded load={session}>
      {(value) => <SessionContext.Provider value={value}>{children(value.tenant)}</SessionContext.Provider>}
    </Loaded>
  );
}
