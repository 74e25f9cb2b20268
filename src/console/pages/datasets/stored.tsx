import type { ComponentChildren, JSX } from 'preact';
import type { DatasetReply } from '../../api/datasets.ts';
import { Dialog } from '../../components/dialog.tsx';
import { Note, Warnings } from '../../components/states.tsx';
import { formatCount } from '../../format.ts';
import { href } from '../../shell/router.ts';

export const WRITE_MODES = Object.entries({
  create: 'Create a new dataset',
  replace: 'Replace its rows',
  append: 'Append to it',
});

/** The outcome of a write. `children` are further actions. */
export function Stored(props: { dataset: DatasetReply; onClose(): void; children?: ComponentChildren }): JSX.Element {
  const { name, row_count, warnings } = props.dataset;
  return (
    <Dialog title="Stored" onClose={props.onClose}>
      <Note tone="good">
        <strong>{name}</strong> now has {formatCount(row_count, 'row')}.
      </Note>
      <Warnings warnings={warnings} />
      <div class="row">
        <a class="button primary" href={href('datasets', name)}>
          Open the dataset
        </a>
        {props.children}
      </div>
    </Dialog>
  );
}
