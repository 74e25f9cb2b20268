import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { WriteReply } from '../../../../catalog/describe.ts';
import { inspectDataset } from '../../../api/datasets.ts';
import { type CallOptions, callTool } from '../../../api/tools.ts';
import { ActionStatus, Note, Warnings } from '../../../components/states.tsx';
import { useAction } from '../../../hooks/use-action.ts';
import type { Saved } from './editing.ts';

/** The warning that tells an agent how to undo a deletion. Here the button does that. */
const HOW_TO_UNDO = /^\d+ row\(s\) were deleted\. restore_dataset/;

interface SavedNoteProps {
  saved: Saved;
  /** False if the edit changed nothing. */
  madeVersion: boolean;
  onChanged(): void;
}

/** Says what an edit did, and offers to undo it. */
export function SavedNote({ saved: { summary, reply }, madeVersion, onChanged }: SavedNoteProps): JSX.Element {
  const action = useAction<WriteReply>();
  const undone = action.value;
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // The cursor stays on a cell that was edited. Any other control may have gone with the change.
    if (undone || reply.changed.updated === 0) box.current?.focus();
    else box.current?.scrollIntoView({ block: 'nearest' });
  }, [undone]);
  const undo = async (): Promise<void> => {
    await action.run((options) => undoVersion(reply, options));
    onChanged();
  };
  const button = madeVersion && !undone && (
    <button type="button" disabled={action.busy} onClick={undo}>
      Undo
    </button>
  );
  const outcome = madeVersion ? `${summary} Saved as version ${reply.version}.` : 'That changed nothing.';
  return (
    <div ref={box} class="stack saved" tabIndex={-1}>
      <Note tone="good" action={button}>
        {undone ? `Undone. Version ${undone.version} has the rows of version ${reply.version - 1}.` : outcome}
      </Note>
      <ActionStatus action={action} label="Undoing…" />
      <Warnings warnings={(undone ?? reply).warnings.filter((warning) => !HOW_TO_UNDO.test(warning))} />
    </div>
  );
}

/** A restore would also take back whatever an agent has written since. */
async function undoVersion({ name, version }: WriteReply, options: CallOptions): Promise<WriteReply> {
  if ((await inspectDataset(name, options.signal)).version !== version)
    throw new Error(`${name} has changed again since. To give that up too, restore an earlier one under Versions.`);
  return callTool('restore_dataset', { name, version: version - 1 }, options);
}
