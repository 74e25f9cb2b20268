import type { JSX } from 'preact';
import { useId, useState } from 'preact/hooks';
import { TextField } from '../../../components/controls.tsx';
import { Dialog } from '../../../components/dialog.tsx';
import { type ImportFields, readOptions } from '../../../import-options.ts';
import { OptionFields } from '../upload/options.tsx';
import type { ShownColumn } from './condition.ts';
import { EditForm } from './edit-form.tsx';
import type { EditDialogProps } from './editing.ts';

const TYPES = [
  'varchar',
  'integer',
  'bigint',
  'decimal(18,2)',
  'double',
  'boolean',
  'date',
  'time',
  'timestamp',
  'timestamp with time zone',
  'uuid',
];

const TEXT_OPTIONS = ['date_order', 'decimal_separator', 'null_values'];

const DIALOGS = { Rename: RenameDialog, Retype: RetypeDialog, Drop: DropDialog };
type Verb = keyof typeof DIALOGS;

type ColumnProps = EditDialogProps & { column: ShownColumn };

export interface ColumnChoice {
  verb: Verb;
  column: ShownColumn;
}

export function ColumnButtons(props: { column: ShownColumn; onChoose(choice: ColumnChoice): void }): JSX.Element {
  const { column, onChoose } = props;
  const opener = (verb: Verb): JSX.Element => (
    <button
      type="button"
      class={verb === 'Drop' ? 'danger' : undefined}
      aria-label={`${verb} ${column.name}`}
      onClick={() => onChoose({ verb, column })}
    >
      {verb}
    </button>
  );
  return (
    <div class="row column-buttons">
      {opener('Rename')}
      {opener('Retype')}
      {opener('Drop')}
    </div>
  );
}

export function ColumnDialog({ verb, ...props }: ColumnChoice & EditDialogProps): JSX.Element {
  const Chosen = DIALOGS[verb];
  return <Chosen {...props} />;
}

function RenameDialog({ column: { name }, ...dialog }: ColumnProps): JSX.Element {
  const [typed, setTyped] = useState(name);
  const wanted = typed.trim();
  return (
    <Dialog title={`Rename ${name}`} onClose={dialog.onClose}>
      <EditForm
        {...dialog}
        verb="Rename"
        edit={wanted && wanted !== name ? { rename_columns: { [name]: wanted } } : undefined}
        summary={`Renamed ${name} to ${wanted}.`}
      >
        <TextField label="New name" value={typed} onChange={setTyped} />
      </EditForm>
    </Dialog>
  );
}

function RetypeDialog({ column: { name, type }, ...dialog }: ColumnProps): JSX.Element {
  const [typed, setTyped] = useState('');
  const [fields, setFields] = useState<ImportFields>({});
  const suggestions = useId();
  const wanted = typed.trim();
  return (
    <Dialog title={`Change the type of ${name}`} onClose={dialog.onClose}>
      <EditForm
        {...dialog}
        verb="Retype"
        edit={wanted && wanted !== type ? { types: { [name]: wanted }, options: readOptions(fields) } : undefined}
        summary={`Changed the type of ${name} to ${wanted}.`}
      >
        <p class="soft">
          It is <code>{type}</code> now. If any value would not fit exactly, nothing is changed.
        </p>
        <TextField label="New type" placeholder="Such as date" list={suggestions} value={typed} onChange={setTyped} />
        <datalist id={suggestions}>
          {TYPES.map((option) => (
            <option key={option} value={option} />
          ))}
        </datalist>
        {type === 'varchar' && (
          <div class="import-options">
            <OptionFields names={TEXT_OPTIONS} fields={fields} onChange={setFields} />
          </div>
        )}
      </EditForm>
    </Dialog>
  );
}

function DropDialog({ column: { name }, ...dialog }: ColumnProps): JSX.Element {
  const { children } = dialog.editing.dataset.lineage;
  return (
    <Dialog title={`Drop ${name}?`} onClose={dialog.onClose}>
      <EditForm {...dialog} verb="Drop" edit={{ drop_columns: [name] }} summary={`Dropped ${name}.`}>
        <p>The column and its values go. Earlier versions keep them.</p>
        {children.length > 0 && <p>These are derived from this dataset, and may need it: {children.join(', ')}.</p>}
      </EditForm>
    </Dialog>
  );
}
