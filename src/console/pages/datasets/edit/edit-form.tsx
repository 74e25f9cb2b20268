import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { WriteReply } from '../../../../catalog/describe.ts';
import type { Edit } from '../../../../registry/steps.ts';
import { callTool } from '../../../api/tools.ts';
import { Form, TextField } from '../../../components/controls.tsx';
import { ActionStatus } from '../../../components/states.tsx';
import { useAction } from '../../../hooks/use-action.ts';
import type { EditDialogProps } from './editing.ts';

interface EditFormProps extends EditDialogProps {
  verb: string;
  /** Missing while there is nothing to save. */
  edit?: Edit;
  summary: string;
  children: ComponentChildren;
}

/** One call of `update_dataset`, with its note. */
export function EditForm({ editing, onClose, verb, edit, summary, children }: EditFormProps): JSX.Element {
  const { name, lineage, cannot_refresh } = editing.dataset;
  const [note, setNote] = useState('');
  const action = useAction<WriteReply>();
  const save = async (): Promise<void> => {
    if (!edit) return;
    const args = { name, ...edit, note: note.trim() || undefined };
    const reply = await action.run((options) => callTool('update_dataset', args, options));
    if (!reply) return;
    onClose();
    editing.onSaved({ summary, reply });
  };
  return (
    <Form onSubmit={save}>
      {children}
      <TextField label="Note" placeholder="Optional: why" maxLength={500} value={note} onChange={setNote} />
      {lineage.producing_sql && !cannot_refresh && (
        <p class="soft">This dataset is derived, so each refresh makes this edit again.</p>
      )}
      <ActionStatus action={action} label="Saving…" />
      <div class="row">
        <button type="submit" class="primary" disabled={action.busy || !edit}>
          {verb}
        </button>
      </div>
    </Form>
  );
}
