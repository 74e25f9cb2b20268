import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { ImportPreview } from '../../../../datasets/write/preview.ts';
import { ApiError, hasCode, isPassing } from '../../../api/errors.ts';
import { read } from '../../../api/tools.ts';
import { SelectField } from '../../../components/controls.tsx';
import { ErrorNote, ProgressRow, Warnings } from '../../../components/states.tsx';
import { RowsTable } from '../../../components/table.tsx';
import { formatCount } from '../../../format.ts';
import { useLoad } from '../../../hooks/use-load.ts';
import { useSettled } from '../../../hooks/use-settled.ts';
import { useStore } from '../../../hooks/use-store.ts';
import { type ImportFields, importArguments } from '../../../import-options.ts';
import { type Target, targetArguments } from '../store-dialog.tsx';
import type { Upload } from './upload.ts';

interface PreviewProps {
  upload: Upload;
  target: Target;
  fields: ImportFields;
  onSheet(sheet: string): void;
}

/** Sends the file, and shows how it would be read with these fields. */
export function FilePreview(props: PreviewProps): JSX.Element {
  const { upload } = props;
  const progress = useStore(upload);
  const sent = useLoad((signal) => upload.source({ signal }));
  if (sent.loading) return <ProgressRow label="Sending the file…" {...progress} />;
  return sent.error ? <ErrorNote error={sent.error} retry={sent.reload} /> : <Reading {...props} />;
}

function Reading({ upload, target, fields, onSheet }: PreviewProps): JSX.Element {
  const { name, mode, key } = targetArguments(target);
  // Only rows that join a dataset depend on its name, and on a key only once that is typed.
  const joining = mode === 'append' || (mode === 'upsert' && target.key.trim()) ? { name, mode, key } : undefined;
  const settled = useSettled({ joining, fields });
  const load = useLoad(
    async (signal) => {
      const args = { name: name || 'data', ...settled.joining, ...importArguments(settled.fields), preview: true };
      return upload.use((source) => read<ImportPreview>('remember_dataset', { ...args, source }, { signal }), {
        signal,
      });
    },
    [settled],
  );
  const { value: preview, error } = load;
  // They outlast a load, so that the list keeps the focus.
  const [sheets, setSheets] = useState<string[]>([]);
  const told = preview?.sheets ?? (error instanceof ApiError ? error.sheets : undefined);
  useLayoutEffect(() => told && setSheets(told), [told]);
  const sheet = preview?.sheet ?? fields.sheet ?? '';
  const choices = [...new Set([sheet, ...sheets])].map((each) => [each, each || 'Automatic'] as const);
  return (
    <section class="stack" aria-label="Before it is stored">
      {sheets.length > 1 && <SelectField label="Sheet" value={sheet} options={choices} onChange={onSheet} />}
      {load.loading && <ProgressRow label="Reading the file…" />}
      <ErrorNote error={error} retry={isPassing(error) || hasCode(error, 'not_found') ? load.reload : undefined} />
      {preview && (
        <>
          <Warnings warnings={preview.warnings} />
          <RowsTable label="First rows" preview={preview} />
          <p class="soft">
            {preview.row_count < preview.total_rows && `The first ${preview.row_count} of `}
            {formatCount(preview.total_rows, 'row')}. Nothing is stored yet.
          </p>
        </>
      )}
    </section>
  );
}
