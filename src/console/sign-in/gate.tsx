import type { ComponentChildren, JSX } from 'preact';
import type { Gateway } from '../../tools/gateway.ts';
import { type Credentials, requestJson, setCredentials } from '../api/request.ts';
import { Icon } from '../components/icon.tsx';
import { ErrorNote, Loading } from '../components/states.tsx';
import { type Load, useLoad } from '../hooks/use-load.ts';
import { type Session, SessionContext } from '../shell/session.ts';
import { Shell } from '../shell/shell.tsx';

/** The screen before the console. While `load` runs it shows only a spinner. */
export function Gate({ load, children }: { load: Load<unknown>; children?: ComponentChildren }): JSX.Element {
  return (
    <main class="gate">
      {load.loading ? (
        <Loading />
      ) : (
        <div class="card stack">
          <h1 class="brand">
            <img src="console/icon.svg" alt="" />
            Cistern
          </h1>
          <ErrorNote error={load.error} retry={load.reload} />
          {children}
        </div>
      )}
    </main>
  );
}

interface SignedInProps {
  auth: Session['auth'];
  credentials?: Credentials;
  readOnly?: boolean;
  /** Ways to become someone else, which are also offered when the server refuses this caller. */
  children?: ComponentChildren;
}

export function SignedIn({ auth, credentials, readOnly = false, children }: SignedInProps): JSX.Element {
  const load = useLoad(async (signal): Promise<Session> => {
    if (credentials) setCredentials(credentials);
    const { tenant, tools } = await requestJson<Awaited<ReturnType<Gateway['describe']>>>('api/tools', { signal });
    return { auth, tenant, readOnly, tools: new Set(tools.map(({ name }) => name)) };
  });
  if (!load.value) return <Gate load={load}>{children}</Gate>;
  const account = (
    <>
      <p class="tenant">
        <Icon name="user" />
        <span>
          <small>Tenant</small>
          {load.value.tenant}
        </span>
      </p>
      {children}
    </>
  );
  return (
    <SessionContext.Provider value={load.value}>
      <Shell account={account} />
    </SessionContext.Provider>
  );
}
