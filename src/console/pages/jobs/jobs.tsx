import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Preview } from '../../api/datasets.ts';
import { ApiError } from '../../api/request.ts';
import { callTool, cancelJob, type Job } from '../../api/tools.ts';
import { Dialog } from '../../components/dialog.tsx';
import { Badge, Page, Time, type Tone } from '../../components/layout.tsx';
import { Empty, ErrorNote, Loaded, Warnings } from '../../components/states.tsx';
import { type Column, RowsTable, Table } from '../../components/table.tsx';
import { formatDuration } from '../../format.ts';
import { useAction } from '../../hooks/use-action.ts';
import { useLoad, usePolling } from '../../hooks/use-load.ts';

type Listed = Omit<Job, 'result' | 'error'>;

const TONES: Record<Job['status'], Tone> = { running: 'accent', done: 'good', failed: 'bad', cancelled: 'plain' };
const BUSY_POLL_MS = 2000;
const IDLE_POLL_MS = 10_000;

export function JobsPage(): JSX.Element {
  const load = useLoad((signal) => callTool<{ jobs: Listed[] }>('check_job', {}, { signal }));
  usePolling(load, load.value?.jobs.some(({ status }) => status === 'running') ? BUSY_POLL_MS : IDLE_POLL_MS);
  const [opened, setOpened] = useState<Listed>();
  const cancelling = useAction<Job>();
  const cancel = ({ job_id }: Listed): Promise<void> => cancelling.run(() => cancelJob(job_id)).then(load.reload);
  const columns: Column<Listed>[] = [
    { title: 'Tool', cell: ({ tool }) => <code>{tool}</code> },
    { title: 'Status', cell: ({ status }) => <Badge tone={TONES[status]}>{status}</Badge> },
    {
      title: 'Action',
      cell: (job) =>
        job.status === 'running' ? (
          <button type="button" class="danger" disabled={cancelling.busy} onClick={() => cancel(job)}>
            Cancel
          </button>
        ) : (
          <button type="button" onClick={() => setOpened(job)}>
            Outcome
          </button>
        ),
    },
    { title: 'Progress', cell: (job) => job.status === 'running' && <JobProgress {...job.progress} /> },
    { title: 'Started', cell: ({ started_at }) => <Time value={started_at} /> },
    { title: 'Elapsed', numeric: true, cell: ({ progress }) => formatDuration(progress.elapsed_seconds * 1000) },
  ];
  return (
    <Page title="Jobs" lead="Your slow calls, which go on in the background. Each is kept for a day.">
      <ErrorNote error={cancelling.error} />
      <Loaded load={load}>
        {({ jobs }) =>
          jobs.length > 0 ? (
            <Table label="Jobs" columns={columns} rows={jobs} />
          ) : (
            <Empty icon="clock" title="No jobs">
              A query or an import appears here once it has run for longer than a client would wait.
            </Empty>
          )
        }
      </Loaded>
      {opened && <Outcome job={opened} onClose={() => setOpened(undefined)} />}
    </Page>
  );
}

function JobProgress({ stage, percent }: Job['progress']): JSX.Element {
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

function Outcome({ job, onClose }: { job: Listed; onClose(): void }): JSX.Element {
  const load = useLoad((signal) => callTool<Job>('check_job', { job_id: job.job_id }, { signal }));
  return (
    <Dialog title={`Outcome of ${job.tool}`} onClose={onClose}>
      <Loaded load={load}>
        {({ error, result }) => {
          if (error) return <ErrorNote error={new ApiError(error)} />;
          if (job.tool !== 'query_memory') return <pre>{JSON.stringify(result, null, 2)}</pre>;
          const preview = result as Preview;
          return (
            <>
              <RowsTable label="Result" preview={preview} />
              <Warnings warnings={preview.warnings} />
            </>
          );
        }}
      </Loaded>
    </Dialog>
  );
}
