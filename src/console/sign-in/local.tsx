import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Form, TextField } from '../components/controls.tsx';
import { Dialog } from '../components/dialog.tsx';
import { Icon } from '../components/icon.tsx';
import { ErrorNote, Note } from '../components/states.tsx';
import { hasUnsettledWrites } from '../hooks/use-write.ts';
import { SignedIn } from './gate.tsx';

const STORAGE_KEY = 'cistern.tenant';

/** What a browser can put in a header. */
const SENDABLE = /^[\x20-\x7e\xa0-\xff]{1,255}$/;

/** Local mode has no login: the user is admin of whichever tenant this tab names. */
export function LocalSignIn({ header }: { header: string }): JSX.Element {
  const tenant = sessionStorage.getItem(STORAGE_KEY) ?? 'default';
  const [choosing, setChoosing] = useState(false);
  const choose = (name: string): void => {
    sessionStorage.setItem(STORAGE_KEY, name);
    // Nothing of the last tenant's may stay in memory.
    location.reload();
  };
  return (
    <>
      <SignedIn auth="local" credentials={{ headers: async () => ({ [header]: tenant }) }}>
        <button type="button" class="quiet" onClick={() => setChoosing(true)}>
          <Icon name="exit" />
          Switch tenant
        </button>
      </SignedIn>
      {choosing && <TenantDialog onChoose={choose} onClose={() => setChoosing(false)} />}
    </>
  );
}

function TenantDialog({ onChoose, onClose }: { onChoose(name: string): void; onClose(): void }): JSX.Element {
  const [typed, setTyped] = useState('');
  const name = typed.trim() || 'default';
  const valid = SENDABLE.test(name);
  const mustWait = hasUnsettledWrites();
  return (
    <Dialog title="Switch tenant" onClose={onClose}>
      <Form onSubmit={() => onChoose(name)}>
        <p class="soft">Each tenant has its own data. In local mode, you may act as any of them.</p>
        <TextField label="Tenant" placeholder="default" value={typed} onChange={setTyped} />
        <ErrorNote error={valid ? undefined : 'A name here has at most 255 characters, all of them Latin-1.'} />
        {mustWait && <Note tone="warn">A change of this tenant's has not ended yet.</Note>}
        <div class="row">
          <button type="submit" class="primary" disabled={!valid || mustWait}>
            Switch
          </button>
        </div>
      </Form>
    </Dialog>
  );
}
