import './operator.css';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { hasCode } from '../../api/errors.ts';
import { requestJson } from '../../api/request.ts';
import { Form, TextField } from '../../components/controls.tsx';
import { Card, Page } from '../../components/layout.tsx';
import { Loaded, Note } from '../../components/states.tsx';
import { useLoad, usePolling } from '../../hooks/use-load.ts';
import { Backups } from './backups.tsx';
import { type Cluster, Health } from './health.tsx';

const POLL_MS = 10_000;
/** A browser refuses to send a header with any other character. */
const SENDABLE = /^[ -\u00ff]+$/;

export function OperatorPage(): JSX.Element {
  // Only in this page's memory: leaving the page or reloading it drops the token.
  const [token, setToken] = useState('');
  const headers = SENDABLE.test(token) ? { authorization: `Bearer ${token}` } : undefined;
  const cluster = useLoad((signal) => requestJson<Cluster>('api/cluster', { headers, signal }), [token]);
  const locked = hasCode(cluster.error, 'forbidden');
  usePolling(cluster, locked ? undefined : POLL_MS);
  const lock = token && !locked && (
    <button type="button" onClick={() => setToken('')}>
      Lock
    </button>
  );
  return (
    <Page title="Operator" lead="The back ends and the backups, for all tenants." actions={lock}>
      {locked ? (
        <TokenForm refused={token !== ''} onSubmit={setToken} />
      ) : (
        <Loaded load={cluster}>
          {(value) => (
            <>
              <Health cluster={value} />
              <Backups headers={headers} />
            </>
          )}
        </Loaded>
      )}
    </Page>
  );
}

function TokenForm({ refused, onSubmit }: { refused: boolean; onSubmit(token: string): void }): JSX.Element {
  const [draft, setDraft] = useState('');
  return (
    <div class="operator-token">
      <Card title="This page is for operators">
        <p class="soft">
          Enter the server's <code>CISTERN_OPERATOR_TOKEN</code>. It is not stored, and is dropped when you leave this
          page. If the server has none, set one and restart it.
        </p>
        {refused && <Note tone="bad">The server did not accept that token.</Note>}
        <Form class="toolbar" onSubmit={() => onSubmit(draft.trim())}>
          <TextField label="Operator token" type="password" required value={draft} onChange={setDraft} />
          <button type="submit" class="primary">
            Unlock
          </button>
        </Form>
      </Card>
    </div>
  );
}
