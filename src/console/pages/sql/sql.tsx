import './sql.css';
import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { Icon } from '../../components/icon.tsx';
import { Page } from '../../components/layout.tsx';
import { Empty } from '../../components/states.tsx';
import { useAction } from '../../hooks/use-action.ts';
import { href } from '../../shell/router.ts';
import type { PageProps } from '../../shell/routes.ts';
import { useSession } from '../../shell/session.ts';
import { ExportButton } from '../datasets/export.tsx';
import { Editor } from './editor.tsx';
import { type Answer, Result, type Run } from './result.tsx';
import { SaveButton } from './save.tsx';

/** A link may bring a query, as `?sql=`. It is shown, and never run unasked. */
export function SqlPage({ route }: PageProps): JSX.Element {
  const linked = route.query.get('sql');
  // Otherwise a reload would put the link's query back in place of the user's edits.
  useLayoutEffect(() => history.replaceState(null, '', href('sql')), [route]);
  return <Workbench key={linked} linked={linked} />;
}

function Workbench({ linked }: { linked: string | null }): JSX.Element {
  const draftKey = `cistern.sql.${useSession().tenant}`;
  const [sql, setSql] = useState(linked ?? sessionStorage.getItem(draftKey) ?? '');
  const [run, setRun] = useState<Run & { number: number }>();
  useLayoutEffect(() => sessionStorage.setItem(draftKey, sql), [sql]);
  const action = useAction<Answer>();
  const blank = sql.trim() === '';
  const start = (explain: boolean): void => {
    if (blank) return;
    // The last query would otherwise hold a worker for a result that nobody will see.
    action.cancel();
    setRun({ sql, explain, number: (run?.number ?? 0) + 1 });
  };
  return (
    <Page title="SQL" lead="One SELECT over your datasets, tiers and reference tables.">
      <div class="workbench">
        <Editor text={sql} onChange={setSql} onRun={() => start(false)} />
        <fieldset class="heading" disabled={blank}>
          <div class="row">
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
          </div>
          <div class="row">
            <ExportButton selection={{ sql }} />
            <SaveButton sql={sql} />
          </div>
        </fieldset>
      </div>
      {run ? (
        <Result key={run.number} run={run} action={action} />
      ) : (
        <Empty icon="code" title="Results appear here">
          <kbd>Ctrl+Enter</kbd> runs the query. <kbd>Ctrl+Space</kbd> lists tables and columns.
        </Empty>
      )}
    </Page>
  );
}
