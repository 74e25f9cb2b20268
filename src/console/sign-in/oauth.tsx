import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Form, SelectField } from '../components/controls.tsx';
import { Icon } from '../components/icon.tsx';
import { ErrorNote, Note } from '../components/states.tsx';
import { useAction } from '../hooks/use-action.ts';
import { useLoad } from '../hooks/use-load.ts';
import { readAddressAgain } from '../shell/router.ts';
import { endVisit } from '../shell/visit.ts';
import { Gate, SignedIn } from './gate.tsx';
import type { Level, OauthConfig } from './oauth-flow.ts';

const ACCESS: [Level, string][] = [
  ['read', 'Read only'],
  ['write', 'Read and write'],
  ['admin', 'Admin, with the audit trail'],
];

export function OauthSignIn({ config }: { config: OauthConfig }): JSX.Element {
  const library = useLoad(() => import('./oauth-flow.ts'));
  return library.value ? <Flow config={config} flow={library.value} /> : <Gate load={library} />;
}

function Flow({ config, flow }: { config: OauthConfig; flow: typeof import('./oauth-flow.ts') }): JSX.Element {
  const [level, setLevel] = useState<Level>('write');
  const [ended, setEnded] = useState<string>();
  const resumed = useLoad(() => flow.resumeSignIn(config));
  const leaving = useAction<void>();
  const end = (reason: string): void => {
    flow.signOut();
    setEnded(reason);
  };
  const signOut = (): void => {
    end('You have signed out.');
    endVisit();
    readAddressAgain();
  };

  if (resumed.value && !ended) {
    const credentials = {
      headers: async () => ({ authorization: `Bearer ${await flow.accessToken(config)}` }),
      refused: (error: Error) => end(`${error.message} Sign in again.`),
    };
    return (
      <SignedIn auth="oauth" credentials={credentials}>
        <button type="button" class="quiet" onClick={signOut}>
          <Icon name="exit" />
          Sign out
        </button>
      </SignedIn>
    );
  }
  return (
    <Gate load={{ ...resumed, error: undefined }}>
      <Form onSubmit={() => leaving.run(() => flow.beginSignIn(config, level))}>
        <p class="soft">Sign in at {new URL(config.issuer).host} to see what your agents remember.</p>
        {ended && <Note>{ended}</Note>}
        <ErrorNote error={leaving.error ?? resumed.error} />
        <SelectField label="Access" value={level} options={ACCESS} onChange={setLevel} />
        <button type="submit" class="primary" disabled={leaving.busy}>
          Sign in
        </button>
      </Form>
    </Gate>
  );
}
