import type { JSX } from 'preact';
import { SignIn } from '../sign-in/sign-in.tsx';
import { Shell } from './shell.tsx';

export function App(): JSX.Element {
  return <SignIn>{(account) => <Shell account={account} />}</SignIn>;
}
