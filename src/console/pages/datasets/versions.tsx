import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Inspected } from '../../api/datasets.ts';
import { callTool } from '../../api/tools.ts';
import { Confirm } from '../../components/confirm.tsx';
import { Badge, Time } from '../../components/layout.tsx';
import { Warnings } from '../../components/states.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { formatCount } from '../../format.ts';
import { href } from '../../shell/router.ts';

export function VersionsTab({ dataset, onRestored }: { dataset: Inspected; onRestored(): void }): JSX.Element {
  const { name } = dataset;
  const [chosen, setChosen] = useState<number>();
  const columns: Column<Inspected['versions'][number]>[] = [
    {
      title: 'Version',
      cell: ({ version }) => <a href={href('datasets', name, { version: String(version) })}>Version {version}</a>,
    },
    {
      title: 'Restore',
      cell: ({ version }) =>
        version === dataset.version ? (
          <Badge tone="accent">latest</Badge>
        ) : (
          <button type="button" aria-label={`Restore version ${version}`} onClick={() => setChosen(version)}>
            Restore
          </button>
        ),
    },
    { title: 'Change', cell: ({ operation }) => operation },
    { title: 'Rows', numeric: true, cell: ({ row_count }) => formatCount(row_count) },
    { title: 'By', cell: ({ subject }) => subject },
    { title: 'When', cell: ({ created_at }) => <Time value={created_at} /> },
  ];
  return (
    <>
      <Table label="Versions" columns={columns} rows={dataset.versions.toReversed()} />
      <Warnings warnings={dataset.warnings} />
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
