import './jobs.css';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { cancelJob, type JobList, type JobSummary } from '../../api/jobs.ts';
import { callTool } from '../../api/tools.ts';
import { Badge, Page, Time, type Tone } from '../../components/layout.tsx';
import { ActionStatus, Empty, Loaded } from '../../components/states.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { formatCount, formatDuration } from '../../format.ts';
import { useAction } from '../../hooks/use-action.ts';
import { useLoad, usePolling } from '../../hooks/use-load.ts';
import { JobDialog } from './job-dialog.tsx';

const TONES: Record<JobSummary['status'], Tone> = {
  running: 'accent',
  done: 'good',
  failed: 'bad',
  cancelled: 'plain',
};
const BUSY_POLL_MS = 2000;
const IDLE_POLL_MS = 10_000;

export function JobsPage(): JSX.Element {
  const load = useLoad((signal) => callTool<JobList>('check_job', {}, { signal, polling: true }));
  usePolling(load, load.value?.jobs.some(({ status }) => status === 'running') ? BUSY_POLL_MS : IDLE_POLL_MS);
  const [opened, setOpened] = useState<JobSummary>();
  const cancelling = useAction<JobSummary>();
  const cancel = ({ job_id }: JobSummary): Promise<void> => cancelling.run(() => cancelJob(job_id)).then(load.reload);
  const columns: Column<JobSummary>[] = [
    { title: 'Tool', cell: ({ tool }) => <code>{tool}</code> },
    { title: 'Status', cell: ({ status }) => <Badge tone={TONES[status]}>{status}</Badge> },
    {
      title: 'Action',
      cell: (job) => (
        <div class="row">
          <button type="button" onClick={() => setOpened(job)}>
            {job.status === 'running' ? 'Follow' : 'Outcome'}
          </button>
          {job.status === 'running' && (
            <button type="button" class="danger" disabled={cancelling.busy} onClick={() => cancel(job)}>
              Cancel
            </button>
          )}
        </div>
      ),
    },
    {
      title: 'What',
      cell: ({ name, sql }) => <code class="job-request">{[name, sql].filter(Boolean).join(': ')}</code>,
    },
    { title: 'Progress', cell: (job) => job.status === 'running' && <JobProgress {...job.progress} /> },
    { title: 'Started', cell: ({ started_at }) => <Time value={started_at} /> },
    { title: 'Elapsed', numeric: true, cell: ({ progress }) => formatDuration(progress.elapsed_seconds * 1000) },
  ];
  return (
    <Page
      title="Jobs"
      lead="Your slow calls, which go on in the background. Each is kept for a day, or until something is erased."
    >
      <ActionStatus action={{ ...cancelling, busy: false }} label="Cancelling…" />
      <Loaded load={load}>
        {({ jobs, truncated }) =>
          jobs.length > 0 ? (
            <>
              <Table label="Jobs" columns={columns} rows={jobs} />
              <p class="soft">
                {truncated ? `Only the latest ${jobs.length} jobs are listed.` : formatCount(jobs.length, 'job')}
              </p>
            </>
          ) : (
            <Empty icon="clock" title="No jobs">
              A query or an import appears here once it has run for a few seconds, or an agent's for longer than it
              would wait.
            </Empty>
          )
        }
      </Loaded>
      {opened && <JobDialog id={opened.job_id} onClose={() => setOpened(undefined)} />}
    </Page>
  );
}

function JobProgress({ stage, percent }: JobSummary['progress']): JSX.Element {
  return (
    <div class="row">
      {percent === undefined ? (
        <progress aria-label="Progress" />
      ) : (
        <progress aria-label="Progress" max={100} value={percent} />
      )}
      {stage && <span class="soft">{stage}</span>}
    </div>
  );
}
