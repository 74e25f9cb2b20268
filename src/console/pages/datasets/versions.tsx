import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { type Inspected, inspectDataset, type WriteReply } from '../../api/datasets.ts';
import { callTool } from '../../api/tools.ts';
import { Confirm } from '../../components/confirm.tsx';
import { Badge, Time } from '../../components/layout.tsx';
import { Pager, usePaging } from '../../components/pager.tsx';
import { Loaded, Warnings } from '../../components/states.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { formatCount } from '../../format.ts';
import { useLoad } from '../../hooks/use-load.ts';
import { href } from '../../shell/router.ts';
import { useSession } from '../../shell/session.ts';
import { DiffDialog } from './diff.tsx';
import type { Saved } from './edit/editing.ts';
import { Deed, Steps } from './steps.tsx';

export type VersionRow = Inspected['versions'][number];

export function RestoreButton({
  name,
  version,
  onDone,
}: {
  name: string;
  version: number;
  onDone(saved: Saved): void;
}): JSX.Element | null {
  const [open, setOpen] = useState(false);
  if (!useSession().may('write')) return null;
  return (
    <>
      <button type="button" aria-label={`Restore version ${version}`} onClick={() => setOpen(true)}>
        Restore
      </button>
      {open && (
        <Confirm
          title={`Restore version ${version} of ${name}?`}
          verb="Restore"
          work={(options) => callTool<WriteReply>('restore_dataset', { name, version }, options)}
          onDone={(reply) => {
            setOpen(false);
            onDone({ ...reply, summary: `Restored version ${version}.`, madeVersion: true });
          }}
          onClose={() => setOpen(false)}
        >
          <p>Its rows become a new version of {name}. The present version stays in the history.</p>
        </Confirm>
      )}
    </>
  );
}

export function VersionsTab({
  dataset,
  onRestored,
}: {
  dataset: Inspected;
  onRestored(saved: Saved): void;
}): JSX.Element {
  const { name } = dataset;
  const paging = usePaging<number | undefined>(undefined);
  const before = paging.position;
  const load = useLoad(async (signal) => (before ? inspectDataset(name, signal, before) : dataset), [before]);
  const [compared, setCompared] = useState<number>();
  const controlsOf = (version: number): JSX.Element => (
    <div class="row">
      {version > 1 && (
        <button type="button" aria-label={`Difference in version ${version}`} onClick={() => setCompared(version)}>
          Difference
        </button>
      )}
      {version === dataset.version ? (
        <Badge tone="accent">latest</Badge>
      ) : (
        <RestoreButton key={version} name={name} version={version} onDone={onRestored} />
      )}
    </div>
  );
  const columns: Column<VersionRow>[] = [
    {
      title: 'Version',
      cell: ({ version }) => <a href={href('datasets', name, { version: String(version) })}>Version {version}</a>,
    },
    {
      title: 'Change',
      cell: (row) => (
        <div class="version-change">
          <Deed {...row} />
          {controlsOf(row.version)}
        </div>
      ),
    },
    { title: 'Rows', numeric: true, cell: ({ row_count }) => formatCount(row_count) },
    { title: 'By', cell: ({ subject }) => subject },
    { title: 'When', cell: ({ created_at }) => <Time value={created_at} /> },
  ];
  return (
    <>
      <Loaded load={load}>
        {({ versions, more_versions: more }) => (
          <>
            <Table label="Versions" columns={columns} rows={versions.toReversed()} />
            <Pager
              paging={paging}
              next={more ? versions[0]?.version : undefined}
              summary={describeVersions(versions, more)}
            />
          </>
        )}
      </Loaded>
      <Warnings warnings={dataset.warnings} />
      {dataset.steps.length > 0 && <Steps dataset={dataset} />}
      {compared !== undefined && <DiffDialog name={name} version={compared} onClose={() => setCompared(undefined)} />}
    </>
  );
}

function describeVersions(versions: VersionRow[], more: boolean): string {
  const oldest = versions[0]?.version;
  if (more) return `There are versions before ${oldest}.`;
  return oldest === 1 ? '' : 'Earlier versions are no longer kept, or were not given to you.';
}
