import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Preview } from '../../../api/datasets.ts';
import { Cell, type Column, Table } from '../../../components/table.tsx';
import { formatCount, isNumericType } from '../../../format.ts';
import { href } from '../../../shell/router.ts';
import { CellDialog } from './cell-dialog.tsx';
import type { Picked, ShownColumn } from './condition.ts';
import { DeleteDialog } from './delete-dialog.tsx';
import type { Editing } from './editing.ts';
import { useGridKeys } from './use-grid-keys.ts';

/** The only sign that a preview has left columns out. */
const MORE_COLUMNS = /^Only the first \d+ of \d+ columns/;

interface EditableRowsProps {
  editing: Editing;
  preview: Preview;
  /** Of the first row, in the dataset. */
  offset: number;
}

/** A page of rows in which a cell opens its editor, and rows can be picked for deletion. */
export function EditableRows({ editing, preview, offset }: EditableRowsProps): JSX.Element {
  const { name } = editing.dataset;
  const [ticked, setTicked] = useState<unknown[][]>([]);
  // With no column, the rows are to be deleted.
  const [opened, setOpened] = useState<{ picked: Picked; column?: ShownColumn }>();
  useLayoutEffect(() => setTicked([]), [preview]);
  const shown = preview.columns.map((title, at) => ({ name: title, type: preview.column_types[at] ?? '' }));
  const hasMoreColumns = preview.warnings.some((warning) => MORE_COLUMNS.test(warning));
  const controlAt = useGridKeys(preview.rows.length, shown.length + 1);
  const open = (rows: unknown[][], column?: ShownColumn): void =>
    setOpened({ picked: { dataset: name, columns: shown, rows, hasMoreColumns }, column });

  const picker: Column<unknown[]> = {
    title: 'Pick',
    cell: (row, index) => (
      <label class="pick">
        <input
          type="checkbox"
          aria-label={`Pick row ${offset + index + 1}`}
          checked={ticked.includes(row)}
          onChange={() => setTicked(preview.rows.filter((other) => ticked.includes(other) !== (other === row)))}
          {...controlAt(index, 0)}
        />
      </label>
    ),
  };
  const cells = shown.map(
    (column, at): Column<unknown[]> => ({
      title: column.name,
      note: column.type,
      numeric: isNumericType(column.type),
      cell: (row, index) => (
        <button
          type="button"
          title={`Edit ${column.name} in row ${offset + index + 1}`}
          onClick={() => open([row], column)}
          {...controlAt(index, at + 1)}
        >
          <Cell value={row[at]} />
        </button>
      ),
    }),
  );
  const dialog = { editing, onClose: () => setOpened(undefined) };
  return (
    <>
      <div class="heading">
        <p class="soft">
          Choose a cell to change it, or move with the arrow keys. Columns are changed in{' '}
          <a href={href('datasets', name, { tab: 'schema' })}>the schema</a>.
        </p>
        <button type="button" class="danger" disabled={ticked.length === 0} onClick={() => open(ticked)}>
          Delete {ticked.length > 0 ? formatCount(ticked.length, 'row') : 'rows'}
        </button>
      </div>
      <div class="editable-rows">
        <Table dense label="Preview" columns={[picker, ...cells]} rows={preview.rows} />
      </div>
      {opened?.column && <CellDialog {...dialog} picked={opened.picked} column={opened.column} />}
      {opened && !opened.column && <DeleteDialog {...dialog} picked={opened.picked} />}
    </>
  );
}
