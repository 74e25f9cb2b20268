import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { DiffReply } from '../../../datasets/history/diff.ts';
import { callTool } from '../../api/tools.ts';
import { SelectField } from '../../components/controls.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { Badge, Facts, type Tone } from '../../components/layout.tsx';
import { Loaded, Warnings } from '../../components/states.tsx';
import { columnsOf, Table } from '../../components/table.tsx';
import { formatCount } from '../../format.ts';
import { useLoad } from '../../hooks/use-load.ts';

const TONES: Record<string, Tone> = { added: 'good', removed: 'bad', after: 'accent' };

/** How a version differs from the one before. */
export function DiffDialog({
  name,
  version,
  onClose,
}: {
  name: string;
  version: number;
  onClose(): void;
}): JSX.Element {
  const [key, setKey] = useState('');
  // These outlast a load, so that the list keeps the focus.
  const [shared, setShared] = useState<string[]>([]);
  const args = { name, to: version, key: key ? [key] : undefined };
  const load = useLoad(
    async (signal) => {
      const diff = await callTool<DiffReply>('diff_dataset', args, { signal });
      setShared(diff.examples.columns.slice(1));
      return diff;
    },
    [args],
  );
  const options = [['', 'None'] as const, ...shared.map((column) => [column, column] as const)];
  return (
    <Dialog wide title={`From version ${version - 1} to ${version}`} onClose={onClose}>
      <div class="diff-key">
        <SelectField label="Key column" value={key} options={options} onChange={setKey} />
        <p class="soft">Without a key, a changed row counts as one removed and one added.</p>
      </div>
      <Loaded load={load}>{(diff) => <Difference diff={diff} />}</Loaded>
    </Dialog>
  );
}

function Difference({ diff: { rows, columns, examples, warnings } }: { diff: DiffReply }): JSX.Element {
  const columnChanges = [
    ...columns.added.map((name) => `Added the column ${name}`),
    ...columns.removed.map((name) => `Dropped the column ${name}`),
    ...columns.renamed.map(({ from, to }) => `Renamed ${from} to ${to}`),
    ...columns.retyped.map(({ name, from, to }) => `Changed the type of ${name} from ${from} to ${to}`),
  ];
  const change = {
    title: 'Change',
    cell: ([kind]: unknown[]) => <Badge tone={TONES[String(kind)]}>{String(kind)}</Badge>,
  };
  return (
    <>
      <Facts
        facts={{
          'Rows added': formatCount(rows.added),
          'Rows removed': formatCount(rows.removed),
          'Rows changed': formatCount(rows.changed),
        }}
      />
      {columnChanges.length > 0 && (
        <ul class="column-changes" aria-label="Column changes">
          {columnChanges.map((text) => (
            <li key={text}>{text}</li>
          ))}
        </ul>
      )}
      {examples.rows.length > 0 && (
        <Table dense label="Examples" columns={[change, ...columnsOf(examples).slice(1)]} rows={examples.rows} />
      )}
      {examples.truncated && <p class="soft">These are examples, and not the whole difference.</p>}
      <Warnings warnings={warnings} />
    </>
  );
}
