import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ExportReply } from '../../../datasets/transfer/export.ts';
import { callTool } from '../../api/tools.ts';
import { Form, SelectField } from '../../components/controls.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { Icon } from '../../components/icon.tsx';
import { ActionStatus, Note, Warnings } from '../../components/states.tsx';
import { formatBytes, formatCount } from '../../format.ts';
import { useAction } from '../../hooks/use-action.ts';

const FORMATS = Object.entries({
  csv: 'CSV',
  xlsx: 'Excel',
  parquet: 'Parquet',
  json: 'JSON',
  ndjson: 'NDJSON',
  arrow: 'Arrow',
});

type Selection = { name: string } | { sql: string };

export function ExportButton({ selection }: { selection: Selection }): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>
        <Icon name="download" />
        Export
      </button>
      {open && <ExportDialog selection={selection} onClose={() => setOpen(false)} />}
    </>
  );
}

function ExportDialog({ selection, onClose }: { selection: Selection; onClose(): void }): JSX.Element {
  const [fmt, setFormat] = useState('csv');
  const action = useAction<ExportReply>();
  const file = action.value;
  const choose = (format: string): void => {
    action.cancel();
    setFormat(format);
  };
  const download = file && (
    <a class="button primary" href={file.presigned_url} download>
      Download
    </a>
  );
  return (
    <Dialog title="Export every row" onClose={onClose}>
      <Form
        class="toolbar"
        onSubmit={() => action.run((options) => callTool('export_dataset', { ...selection, fmt }, options))}
      >
        <SelectField label="Format" value={fmt} options={FORMATS} onChange={choose} />
        <button type="submit" class={file ? undefined : 'primary'}>
          Write the file
        </button>
      </Form>
      <ActionStatus action={action} label="Writing the file…" />
      {file && (
        <Note tone="good" action={download}>
          {formatCount(file.row_count, 'row')}, {formatBytes(file.size_bytes)}
        </Note>
      )}
      <Warnings warnings={file?.warnings} />
    </Dialog>
  );
}
