import type { ComponentChildren, JSX } from 'preact';
import { formatValue, isNumericType } from '../format.ts';

export interface Column<Row> {
  title: string;
  /** Shown under the title. */
  note?: string;
  numeric?: boolean;
  cell(row: Row, index: number): ComponentChildren;
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  /** Tight rows of values in a box that scrolls both ways. */
  dense?: boolean;
}

export function Table<Row>({ label, columns, rows, dense }: TableProps<Row>): JSX.Element {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section class={dense ? 'table dense' : 'table'} aria-label={label} tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ title, note, numeric }, at) => (
              <th key={at} scope="col" class={numeric ? 'numeric' : undefined}>
                {title}
                {note && <small>{note}</small>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index}>
              {columns.map(({ cell, numeric }, at) => (
                <td key={at} class={numeric ? 'numeric' : undefined}>
                  {cell(row, index)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

/** A value from the data. A null looks unlike the text "null". */
export function Cell({ value }: { value: unknown }): JSX.Element {
  return value === null ? <span class="null">null</span> : <span class="value">{formatValue(value)}</span>;
}

export interface TableRows {
  columns: string[];
  column_types?: string[];
  rows: unknown[][];
}

export function columnsOf(preview: TableRows): Column<unknown[]>[] {
  return preview.columns.map((title, at) => {
    const note = preview.column_types?.[at];
    return { title, note, numeric: isNumericType(note ?? ''), cell: (row) => <Cell value={row[at]} /> };
  });
}

/** The rows of a preview. */
export function RowsTable({ label, preview }: { label: string; preview: TableRows }): JSX.Element {
  return <Table dense label={label} columns={columnsOf(preview)} rows={preview.rows} />;
}
