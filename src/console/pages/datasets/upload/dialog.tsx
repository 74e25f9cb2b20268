import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { DatasetReply } from '../../../api/datasets.ts';
import { ApiError } from '../../../api/request.ts';
import { type CallOptions, callTool } from '../../../api/tools.ts';
import { Form, SelectField, TextField } from '../../../components/controls.tsx';
import { Dialog } from '../../../components/dialog.tsx';
import { Icon } from '../../../components/icon.tsx';
import { ActionStatus, ErrorNote } from '../../../components/states.tsx';
import { formatBytes } from '../../../format.ts';
import { useAction } from '../../../hooks/use-action.ts';
import { Stored, WRITE_MODES } from '../stored.tsx';
import { nameForFile } from './name.ts';
import { type ImportFields, ImportOptions, importArguments } from './options.tsx';
import { sendFile } from './send.ts';

const MODES: [string, string][] = [...WRITE_MODES, ['upsert', 'Update or add by key']];

interface UploadProps {
  /** The files last dropped on the page. */
  dropped: File[];
  dragging: boolean;
  onImported(): void;
  onClose(): void;
}

export function UploadDialog({ dropped, dragging, onImported, onClose }: UploadProps): JSX.Element {
  const [file, setFile] = useState<File>();
  const [refusal, setRefusal] = useState<string>();
  const [name, setName] = useState('');
  const [mode, setMode] = useState('create');
  const [fields, setFields] = useState<ImportFields>({});
  const [optionsOpen, setOptionsOpen] = useState(false);
  /** Kept after a failed import, so that settling an ambiguous file does not send it again. */
  const handle = useRef<string | null>(null);
  const action = useAction<DatasetReply>();

  const choose = ([first, ...others]: File[]): void => {
    if (!first || action.busy) return;
    const fault =
      others.length > 0 ? 'Choose one file at a time.' : first.size === 0 ? 'That file is empty.' : undefined;
    setRefusal(fault);
    if (fault) return;
    action.cancel();
    handle.current = null;
    if (!name || (file && name === nameForFile(file.name))) setName(nameForFile(first.name));
    setFile(first);
  };
  useLayoutEffect(() => choose(dropped), [dropped]);

  const importFile = async (chosen: File, options: Required<CallOptions>): Promise<DatasetReply> => {
    const args = { name, mode, ...importArguments(mode === 'upsert' ? fields : { ...fields, key: '' }) };
    handle.current ??= await sendFile(chosen, options);
    options.report({ stage: 'Reading the file…' });
    const source = { kind: 'upload_handle', handle: handle.current };
    try {
      return await callTool('remember_dataset', { ...args, source }, options);
    } catch (error) {
      if (error instanceof ApiError && error.code === 'not_found') handle.current = null;
      if (error instanceof ApiError && error.code === 'bad_data') setOptionsOpen(true);
      throw error;
    }
  };
  const submit = async (): Promise<void> => {
    if (file && (await action.run((options) => importFile(file, options)))) onImported();
  };
  const readAgain = (): void => {
    handle.current = null;
    setMode('replace');
    setOptionsOpen(true);
    action.cancel();
  };

  if (action.value) {
    // After an append or an upsert, a replace would lose the rows that were there before.
    const adjustable = action.value.warnings.length > 0 && (mode === 'create' || mode === 'replace');
    return (
      <Stored dataset={action.value} onClose={onClose}>
        {adjustable && (
          <button type="button" onClick={readAgain}>
            Import with other options
          </button>
        )}
      </Stored>
    );
  }
  return (
    <Dialog title="Upload a file" onClose={onClose}>
      <Form onSubmit={submit}>
        <label class={dragging ? 'drop-zone over' : 'drop-zone'}>
          <Icon name="upload" />
          <strong>{file?.name ?? 'Drop a file here, or choose one'}</strong>
          <span class="soft">{file ? formatBytes(file.size) : 'CSV, Excel, JSON, NDJSON, Parquet or Arrow'}</span>
          <input type="file" aria-label="File" onChange={(event) => choose([...(event.currentTarget.files ?? [])])} />
        </label>
        <ErrorNote error={refusal} />
        <div class="toolbar">
          <TextField label="Dataset name" required value={name} onChange={setName} />
          <SelectField label="Mode" value={mode} options={MODES} onChange={setMode} />
        </div>
        {mode === 'upsert' && (
          <TextField
            label="Key columns"
            required
            placeholder="id, region"
            value={fields.key ?? ''}
            onChange={(key) => setFields({ ...fields, key })}
          />
        )}
        <ActionStatus action={action} label="Sending the file…" />
        <details open={optionsOpen} onToggle={(event) => setOptionsOpen(event.currentTarget.open)}>
          <summary>Import options</summary>
          <ImportOptions fields={fields} onChange={setFields} />
        </details>
        <div class="row import-submit">
          <button type="submit" class="primary" disabled={!file || action.busy}>
            Import
          </button>
        </div>
      </Form>
    </Dialog>
  );
}
