import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { ExportReply } from '../../../datasets/transfer/export.ts';
import type { Preview } from '../../api/datasets.ts';
import { cancelJob, type JobSummary, resultOf, waitForJob } from '../../api/jobs.ts';
import { callTool } from '../../api/tools.ts';
import { Dialog } from '../../components/dialog.tsx';
import { ActionStatus, Loaded, Note } from '../../components/states.tsx';
import { useAction } from '../../hooks/use-action.ts';
import { useLoad } from '../../hooks/use-load.ts';
import { href } from '../../shell/router.ts';
import { Download } from '../datasets/download.tsx';
import { Query } from '../sql/query.ts';
import { Result } from '../sql/result.tsx';
import { KeepButtons } from '../sql/save.tsx';
import { Outcome } from './outcome.tsx';

/** Follows a job to its end, and shows what came of it. Closing leaves the job running. */
export function JobDialog({ id, onClose }: { id: string; onClose(): void }): JSX.Element {
  const load = useLoad((signal) => callTool<JobSummary>('check_job', { job_id: id, request: true }, { signal }));
  return (
    <Dialog wide title="Job" onClose={onClose}>
      <Loaded load={load}>
        {(job) => (
          <>
            {job.sql && <pre class="stored-sql">{job.sql}</pre>}
            <Following job={job} />
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

function Following({ job }: { job: JobSummary }): JSX.Element {
  const action = useAction<{ result: unknown; endedAt: number }>();
  const cancelling = useAction();
  useLayoutEffect(() => {
    void action.run(async (watching) => {
      const ended = await waitForJob(job.job_id, watching);
      return { result: resultOf(ended), endedAt: Date.parse(ended.started_at) + 1000 * ended.progress.elapsed_seconds };
    });
    return action.cancel;
  }, []);
  if (!action.value) {
    const cancel = (): unknown => cancelling.run(() => cancelJob(job.job_id));
    return (
      <ActionStatus action={cancelling.error && action.busy ? cancelling : { ...action, cancel }} label="Waiting…" />
    );
  }
  const { result, endedAt } = action.value;
  if (job.tool === 'query_memory') return <QueryOutcome job={job} page={result as Preview} />;
  if (job.tool === 'export_dataset') return <Download file={result as ExportReply} writtenAt={endedAt} />;
  return (
    <>
      <Outcome reply={result} />
      <details>
        <summary>The whole reply</summary>
        <pre>{JSON.stringify(result, null, 2)}</pre>
      </details>
    </>
  );
}

function QueryOutcome({ job, page }: { job: JobSummary; page: Preview }): JSX.Element {
  const [query] = useState(() => Query.ofJob(job, page));
  const { sql } = query;
  return (
    <>
      {sql === undefined ? (
        <Note>Its SQL was too long to keep, or has been erased, so only this page of its result can be shown.</Note>
      ) : (
        <div class="heading">
          <a class="button" href={href('sql', undefined, { sql })}>
            Open in the editor
          </a>
          <KeepButtons sql={sql} />
        </div>
      )}
      <Result query={query} />
    </>
  );
}
