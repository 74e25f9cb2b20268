import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Inspected } from '../../api/datasets.ts';
import { callTool } from '../../api/tools.ts';
import { Confirm } from '../../components/confirm.tsx';
import { Badge, Card, Time } from '../../components/layout.tsx';
import { Warnings } from '../../components/states.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { formatCount } from '../../format.ts';
import { href } from '../../shell/router.ts';
import { DiffDialog } from './diff.tsx';

type VersionRow = Inspected['versions'][number];

export function VersionsTab({ dataset, onRestored }: { dataset: Inspected; onRestored(): void }): JSX.Element {
  const { name } = dataset;
  const [chosen, setChosen] = useState<number>();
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
        <button type="button" aria-label={`Restore version ${version}`} onClick={() => setChosen(version)}>
          Restore
        </button>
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
      <Table label="Versions" columns={columns} rows={dataset.versions.toReversed()} />
      <Warnings warnings={dataset.warnings} />
      {dataset.steps.length > 0 && <Steps steps={dataset.steps} />}
      {compared !== undefined && <DiffDialog name={name} version={compared} onClose={() => setCompared(undefined)} />}
      {chosen !== undefined && (
        <Confirm
          title={`Restore version ${chosen}?`}
          verb="Restore"
          work={(options) => callTool('restore_dataset', { name, version: chosen }, options)}
          onDone={() => {
            setChosen(undefined);
            onRestored();
          }}
          onClose={() => setChosen(undefined)}
        >
          <p>Its rows become a new version of {name}. The present version stays in the history.</p>
        </Confirm>
      )}
    </>
  );
}

function Deed({ action, note, changed }: Pick<VersionRow, 'action' | 'note'> & Partial<VersionRow>): JSX.Element {
  const counts = Object.entries(changed ?? {}).filter(([, count]) => count > 0);
  return (
    <div class="deed">
      {note && <p>{note}</p>}
      <code>{action}</code>
      <p class="soft">{counts.map(([verb, count]) => `${formatCount(count, 'row')} ${verb}`).join(', ')}</p>
    </div>
  );
}

function Steps({ steps }: Pick<Inspected, 'steps'>): JSX.Element {
  return (
    <Card title="Steps">
      <p class="soft">A refresh runs the query, and then makes these changes again, in order.</p>
      <ol class="steps">
        {steps.map((step) => (
          <li key={step.version}>
            <span class="soft">From version {step.version}</span>
            <Deed {...step} />
          </li>
        ))}
      </ol>
    </Card>
  );
}
