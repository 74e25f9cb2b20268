import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { WriteReply } from '../../../api/datasets.ts';
import { hasCode } from '../../../api/errors.ts';
import { callTool } from '../../../api/tools.ts';
import { ActionStatus, Note, Warnings } from '../../../components/states.tsx';
import { useWrite } from '../../../hooks/use-write.ts';
import type { Saved } from './editing.ts';

/** Says what an edit did, and offers to undo it. */
export function SavedNote({ saved }: { saved: Saved }): JSX.Element {
  const { name, version, summary, madeVersion } = saved;
  const write = useWrite<WriteReply>(`Undo in ${name}`);
  const undone = write.value;
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // The cursor stays on a cell that was edited. Any other control may have gone with the change.
    if (undone || saved.changed.updated === 0) box.current?.focus();
    else box.current?.scrollIntoView({ block: 'nearest' });
  }, [undone]);
  // Otherwise it would also take back whatever an agent has written since.
  const args = { name, version: version - 1, expect_version: version };
  const button = madeVersion && !undone && (
    <button
      type="button"
      disabled={write.busy}
      onClick={() => write.run((options) => callTool('restore_dataset', args, options))}
    >
      Undo
    </button>
  );
  const outcome = madeVersion ? `${summary} Saved as version ${version}.` : 'That changed nothing.';
  return (
    <div ref={box} class="stack saved" tabIndex={-1}>
      <Note tone="good" action={button}>
        {undone ? `Undone. Version ${undone.version} has the rows of version ${version - 1}.` : outcome}
      </Note>
      {hasCode(write.error, 'conflict') ? (
        <Note tone="bad">
          {name} has changed again since. To give that up too, restore an earlier one under Versions.
        </Note>
      ) : (
        <ActionStatus action={write} label="Undoing…" />
      )}
      <Warnings warnings={(undone ?? saved).warnings} />
    </div>
  );
}
