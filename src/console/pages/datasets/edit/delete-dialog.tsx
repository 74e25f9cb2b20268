import type { JSX } from 'preact';
import { Dialog } from '../../../components/dialog.tsx';
import { RowsTable } from '../../../components/table.tsx';
import { formatCount } from '../../../format.ts';
import type { Picked } from './condition.ts';
import { EditForm } from './edit-form.tsx';
import type { EditDialogProps } from './editing.ts';
import { Matches } from './matches.tsx';

export function DeleteDialog({ picked, ...dialog }: EditDialogProps & { picked: Picked }): JSX.Element {
  const preview = { columns: picked.columns.map(({ name }) => name), rows: picked.rows };
  return (
    <Dialog title={`Delete ${formatCount(picked.rows.length, 'row')}?`} onClose={dialog.onClose}>
      <RowsTable label="Rows to delete" preview={preview} />
      <Matches {...dialog} picked={picked} verb="Delete">
        {({ sql, matches, agreed, question }) => (
          <EditForm
            {...dialog}
            verb="Delete"
            edit={agreed ? { delete_where: sql, expect_rows: matches } : undefined}
            summary={`Deleted ${formatCount(matches, 'row')}.`}
          >
            {question}
          </EditForm>
        )}
      </Matches>
    </Dialog>
  );
}
