import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { DatasetReply } from '../../api/datasets.ts';
import { callTool } from '../../api/tools.ts';
import { Form, SelectField, TextField } from '../../components/controls.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { ActionStatus } from '../../components/states.tsx';
import { useAction } from '../../hooks/use-action.ts';
import { Stored, WRITE_MODES } from '../datasets/stored.tsx';

export function SaveButton({ sql }: { sql: string }): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>
        Save as dataset
      </button>
      {open && <SaveDialog sql={sql} onClose={() => setOpen(false)} />}
    </>
  );
}

function SaveDialog({ sql, onClose }: { sql: string; onClose(): void }): JSX.Element {
  const [name, setName] = useState('');
  const [mode, setMode] = useState('create');
  const [description, setDescription] = useState('');
  const action = useAction<DatasetReply>();
  const args = { new_name: name.trim(), sql, mode, description: description || undefined };
  if (action.value) return <Stored dataset={action.value} onClose={onClose} />;
  return (
    <Dialog title="Save as dataset" onClose={onClose}>
      <Form onSubmit={() => action.run((options) => callTool('derive_dataset', args, options))}>
        <p class="soft">The whole result is stored, with its lineage, so that it can be refreshed.</p>
        <div class="toolbar">
          <TextField label="Dataset name" required value={name} onChange={setName} />
          <SelectField label="Mode" value={mode} options={WRITE_MODES} onChange={setMode} />
        </div>
        <TextField label="Description" placeholder="Optional" value={description} onChange={setDescription} />
        <ActionStatus action={action} label="Storing the result…" />
        <div class="row">
          <button type="submit" class="primary" disabled={action.busy}>
            Save
          </button>
        </div>
      </Form>
    </Dialog>
  );
}
