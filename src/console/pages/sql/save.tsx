import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { WriteReply } from '../../api/datasets.ts';
import { callTool } from '../../api/tools.ts';
import { TextField } from '../../components/controls.tsx';
import { Note } from '../../components/states.tsx';
import { useWrite } from '../../hooks/use-write.ts';
import { useSession } from '../../shell/session.ts';
import { ExportButton } from '../datasets/export.tsx';
import { NEW_TARGET, StoreDialog, targetArguments } from '../datasets/store-dialog.tsx';

/** The ways to keep a query's whole result. `edited` says that the editor holds other text by now. */
export function KeepButtons({ sql, edited }: { sql: string; edited?: boolean }): JSX.Element {
  const [saving, setSaving] = useState(false);
  const query = (
    <>
      {edited && (
        <Note tone="warn">This is the query whose result is shown. The editor's text has changed since it ran.</Note>
      )}
      <pre class="stored-sql" tabIndex={-1}>
        {sql}
      </pre>
    </>
  );
  return (
    <div class="row">
      <ExportButton selection={{ sql }}>{query}</ExportButton>
      {useSession().may('write') && (
        <button type="button" onClick={() => setSaving(true)}>
          Save as dataset
        </button>
      )}
      {saving && <SaveDialog sql={sql} query={query} onClose={() => setSaving(false)} />}
    </div>
  );
}

function SaveDialog({ sql, query, onClose }: { sql: string; query: ComponentChildren; onClose(): void }): JSX.Element {
  const [target, setTarget] = useState(NEW_TARGET);
  const [description, setDescription] = useState('');
  const { name, ...writing } = targetArguments(target);
  const write = useWrite<WriteReply>(`Saving of ${name}`);
  const args = { new_name: name, sql, ...writing, description: description || undefined };
  return (
    <StoreDialog
      title="Save as dataset"
      verb="Save"
      doing="Storing the result…"
      write={write}
      target={target}
      onTarget={setTarget}
      onStore={() => write.run((options) => callTool('derive_dataset', args, options))}
      onClose={onClose}
      source={
        <p class="soft">
          The query runs again, and its whole result is stored with its lineage, so that it can be refreshed.
        </p>
      }
    >
      <TextField
        label="Description"
        placeholder="Optional"
        maxLength={2000}
        value={description}
        onChange={setDescription}
      />
      {query}
    </StoreDialog>
  );
}
