import './sign-in.css';
import type { JSX } from 'preact';
import type { ConsoleConfig } from '../../http/console.ts';
import { requestJson } from '../api/request.ts';
import { useLoad } from '../hooks/use-load.ts';
import { Gate, SignedIn } from './gate.tsx';
import { LocalSignIn } from './local.tsx';
import { OauthSignIn } from './oauth.tsx';

/** The whole console, behind whatever the server's auth mode asks for. */
export function SignIn(): JSX.Element {
  const load = useLoad(() => requestJson<ConsoleConfig>('console/config'));
  const config = load.value;
  if (!config) return <Gate load={load} />;
  if (config.auth === 'local') return <LocalSignIn header={config.tenant_header} />;
  if (config.auth === 'oauth') return <OauthSignIn config={config} />;
  // The proxy has signed the user in already, and adds their identity to every request.
  return <SignedIn auth="proxy" />;
}
