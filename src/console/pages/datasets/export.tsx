import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { ExportReply } from '../../../datasets/transfer/export.ts';
import { callTool } from '../../api/tools.ts';
import { CheckField, Form, SelectField } from '../../components/controls.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { Icon } from '../../components/icon.tsx';
import { ActionStatus } from '../../components/states.tsx';
import { useAction } from '../../hooks/use-action.ts';
import { Download } from './download.tsx';

const FORMATS = Object.entries({
  csv: 'CSV',
  xlsx: 'Excel',
  parquet: 'Parquet',
  json: 'JSON',
  ndjson: 'NDJSON',
  arrow: 'Arrow',
});

type Selection = { name: string; version?: number } | { sql: string };

/** `children` say more of what is exported. */
export function ExportButton(props: { selection: Selection; children?: ComponentChildren }): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>
        <Icon name="download" />
        Export
      </button>
      {open && <ExportDialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

function ExportDialog(props: { selection: Selection; children?: ComponentChildren; onClose(): void }): JSX.Element {
  const { selection } = props;
  const [choices, setChoices] = useState({ fmt: 'csv', escapes: true });
  const { fmt, escapes } = choices;
  const action = useAction<ExportReply & { writtenAt: number }>();
  const file = action.value;
  // Nobody would get the link.
  useLayoutEffect(() => action.cancel, []);
  const choose = (changed: Partial<typeof choices>): void => {
    action.cancel();
    setChoices({ ...choices, ...changed });
  };
  const args = { ...selection, fmt, options: fmt === 'csv' ? { escape_formulas: escapes } : undefined };
  const writeFile = (): unknown =>
    action.run(async (options) => ({
      ...(await callTool<ExportReply>('export_dataset', args, options)),
      writtenAt: Date.now(),
    }));
  const version = 'name' in selection && selection.version;
  return (
    <Dialog title={version ? `Export every row of version ${version}` : 'Export every row'} onClose={props.onClose}>
      {props.children}
      <Form onSubmit={writeFile}>
        <div class="toolbar">
          <SelectField label="Format" value={fmt} options={FORMATS} onChange={(format) => choose({ fmt: format })} />
          <button type="submit" class={file ? undefined : 'primary'}>
            Write the file
          </button>
        </div>
        {fmt === 'csv' && (
          <CheckField
            label="Escape text that a spreadsheet would run as a formula"
            value={escapes}
            onChange={(checked) => choose({ escapes: checked })}
          />
        )}
      </Form>
      <ActionStatus action={action} label="Writing the file…" />
      {file && <Download file={file} writtenAt={file.writtenAt} again={writeFile} />}
    </Dialog>
  );
}
