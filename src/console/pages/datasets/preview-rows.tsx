import type { ComponentChildren, JSX } from 'preact';
import type { Preview } from '../../api/datasets.ts';
import { describePage, Pager, type Paging } from '../../components/pager.tsx';
import { Warnings } from '../../components/states.tsx';
import { RowsTable } from '../../components/table.tsx';

interface PreviewRowsProps {
  label: string;
  preview: Preview;
  paging: Paging<number>;
  total?: number;
  /** Shown in place of the table. */
  children?: ComponentChildren;
}

/** One page of rows, with its warnings and the way to the next. */
export function PreviewRows({ label, preview, paging, total, children }: PreviewRowsProps): JSX.Element {
  const next = preview.next_offset;
  const summary = describePage('row', paging.position, preview.row_count, next !== undefined, total);
  return (
    <>
      {children || <RowsTable label={label} preview={preview} />}
      <Pager paging={paging} next={next} summary={summary} />
      <Warnings warnings={preview.warnings} />
    </>
  );
}
