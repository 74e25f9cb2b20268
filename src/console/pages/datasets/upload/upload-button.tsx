import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Icon } from '../../../components/icon.tsx';
import { NEW_TARGET } from '../store-dialog.tsx';
import { faultOf, UploadDialog } from './dialog.tsx';
import { useFileDrop } from './use-file-drop.ts';

/** Imports a file that is chosen, or dropped anywhere on the page. With `appendTo`, it joins that dataset. */
export function UploadButton({ appendTo }: { appendTo?: string }): JSX.Element {
  const [open, setOpen] = useState<{ files: File[]; round: number }>();
  const choose = (files: File[]): void =>
    setOpen((last) => {
      // What was set for one file says nothing of the next, so that one gets a new dialog.
      const hadFile = last !== undefined && last.files.length > 0 && !faultOf(last.files);
      return last && files.length === 0 ? last : { files, round: (last?.round ?? 0) + Number(hadFile) };
    });
  const dragging = useFileDrop(choose);
  return (
    <>
      <button type="button" class={appendTo ? undefined : 'primary'} onClick={() => choose([])}>
        <Icon name="upload" />
        {appendTo ? 'Append a file' : 'Upload a file'}
      </button>
      {open && (
        <UploadDialog
          key={open.round}
          files={open.files}
          start={appendTo ? { ...NEW_TARGET, name: appendTo, mode: 'append' } : NEW_TARGET}
          dragging={dragging}
          onChoose={choose}
          onClose={() => setOpen(undefined)}
        />
      )}
      {dragging && !open && (
        <div class="drop-veil">Drop the file to {appendTo ? `append it to ${appendTo}` : 'upload it'}</div>
      )}
    </>
  );
}
