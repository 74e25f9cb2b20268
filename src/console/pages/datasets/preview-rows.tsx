import type { ComponentChildren, JSX } from 'preact';
import type { Preview } from '../../api/datasets.ts';
import { Pager, type Paging } from '../../components/pager.tsx';
import { Warnings } from '../../components/states.tsx';
import { RowsTable } from '../../components/table.tsx';
import { formatCount } from '../../format.ts';

/** The warning that tells an agent how to get the next rows. Here the pager does that. */
const MORE_ROWS = /Pass offset \d+ for the next/;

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
  const end = paging.position + preview.row_count;
  const warnings = preview.warnings.filter((warning) => !MORE_ROWS.test(warning));
  const more = warnings.length < preview.warnings.length;
  const range = `Rows ${formatCount(paging.position + 1)}–${formatCount(end)}${total ? ` of ${formatCount(total)}` : ''}`;
  return (
    <>
      {children || <RowsTable label={label} preview={preview} />}
      <Pager
        paging={paging}
        next={more ? end : undefined}
        summary={more || paging.back ? range : formatCount(end, 'row')}
      />
      <Warnings warnings={warnings} />
    </>
  );
}
