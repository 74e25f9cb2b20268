import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Preview } from '../../api/datasets.ts';
import { callTool } from '../../api/tools.ts';
import { Badge } from '../../components/layout.tsx';
import { usePaging } from '../../components/pager.tsx';
import { ActionStatus, Note } from '../../components/states.tsx';
import { formatDuration } from '../../format.ts';
import type { Action } from '../../hooks/use-action.ts';
import { PreviewRows } from '../datasets/preview-rows.tsx';
import { ResultChart } from './result-chart.tsx';

const PAGE_ROWS = 500;

export interface Run {
  sql: string;
  explain: boolean;
}

export type Answer = Preview & { cached: boolean; milliseconds: number };

/** Runs a query as soon as it is shown. A slow one goes on as a job if the user leaves. */
export function Result({ run: { sql, explain }, action }: { run: Run; action: Action<Answer> }): JSX.Element {
  const [view, setView] = useState('Table');
  const paging = usePaging(0);
  const resultId = useRef<string>(undefined);
  useLayoutEffect(() => {
    action.run(async (options) => {
      const started = performance.now();
      const args = { sql, explain, limit: PAGE_ROWS, offset: paging.position, result_id: resultId.current };
      const reply = await callTool<Preview & { cached: boolean }>('query_memory', args, options);
      resultId.current ??= reply.result_id;
      return { ...reply, milliseconds: performance.now() - started };
    });
  }, [paging.position]);

  const answer = action.value;
  if (action.busy || action.error) return <ActionStatus action={action} label="Running…" />;
  if (!answer) return <Note>The query was cancelled.</Note>;
  return (
    <>
      <div class="heading">
        <div class="row">
          <h2>{explain ? 'Plan' : 'Result'}</h2>
          <span class="soft">{formatDuration(answer.milliseconds)}</span>
          {answer.cached && <Badge>cached</Badge>}
        </div>
        {!explain && (
          <div class="row">
            {['Table', 'Chart'].map((name) => (
              <button key={name} type="button" aria-pressed={name === view} onClick={() => setView(name)}>
                {name}
              </button>
            ))}
          </div>
        )}
      </div>
      <PreviewRows label="Result" preview={answer} paging={paging}>
        {explain ? (
          <pre class="plan">{answer.rows.join('\n')}</pre>
        ) : (
          view === 'Chart' && <ResultChart preview={answer} />
        )}
      </PreviewRows>
    </>
  );
}
