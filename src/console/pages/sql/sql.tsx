import './sql.css';
import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { Icon } from '../../components/icon.tsx';
import { Page } from '../../components/layout.tsx';
import { Empty } from '../../components/states.tsx';
import { useStore } from '../../hooks/use-store.ts';
import { href, replaceAddress } from '../../shell/router.ts';
import type { PageProps } from '../../shell/routes.ts';
import { currentVisit, keepForVisit } from '../../shell/visit.ts';
import { Store } from '../../store.ts';
import { Editor } from './editor.tsx';
import { Query } from './query.ts';
import { Result } from './result.tsx';
import { KeepButtons } from './save.tsx';

/** It is still there, running or done, after a look at another page. */
const lastQuery = new Store<Query | undefined>(undefined);

const IDLE = new Store({ busy: false });

function show(query: Query | undefined): void {
  // The last one would otherwise hold a worker for a result that nobody will see.
  lastQuery.state?.cancel();
  lastQuery.set(query);
}

/** A link may bring a query, as `?sql=`. It is shown, and never run unasked. */
export function SqlPage({ route }: PageProps): JSX.Element | null {
  const linked = route.query.get('sql');
  useLayoutEffect(() => {
    if (linked === null) return;
    keepForVisit({ sql: linked });
    // One that is running stays a job, and is found among those.
    lastQuery.set(undefined);
    // Otherwise a reload would put the link's query back in place of the user's edits.
    replaceAddress(href('sql'));
  }, [linked]);
  return linked === null ? <Workbench /> : null;
}

function Workbench(): JSX.Element {
  const [sql, setSql] = useState(currentVisit().sql ?? '');
  useLayoutEffect(() => keepForVisit({ sql }), [sql]);
  const query = useStore(lastQuery);
  // What is exported or saved is the result that is shown or awaited, and the editor's text only for want of one.
  const { busy } = useStore<{ busy: boolean }>(query ?? IDLE);
  const kept = (query && !query.explain && (busy || query.shown) && query.sql) || sql;
  const blank = sql.trim() === '';
  const start = (explain: boolean): void => {
    if (!blank) show(Query.start(sql, explain));
  };
  return (
    <Page title="SQL" lead="One SELECT over your datasets, tiers and reference tables.">
      <div class="workbench">
        <Editor text={sql} onChange={setSql} onRun={() => start(false)} />
        <div class="heading">
          <fieldset class="row" disabled={blank}>
            <button
              type="button"
              class="primary"
              aria-keyshortcuts="Control+Enter Meta+Enter"
              onClick={() => start(false)}
            >
              <Icon name="play" />
              Run
            </button>
            <button type="button" onClick={() => start(true)}>
              Explain
            </button>
          </fieldset>
          <fieldset disabled={kept.trim() === ''}>
            <KeepButtons sql={kept} edited={kept.trim() !== sql.trim()} />
          </fieldset>
        </div>
      </div>
      {query ? (
        <Result key={query} query={query} />
      ) : (
        <Empty icon="code" title="Results appear here">
          <kbd>Ctrl+Enter</kbd> runs the query. <kbd>Ctrl+Space</kbd> lists tables and columns.
        </Empty>
      )}
    </Page>
  );
}
