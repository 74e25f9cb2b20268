import type { JSX } from 'preact';
import type { ForgetMemoryReply } from '../../../tiers/erase/forget.ts';
import { Dialog } from '../../components/dialog.tsx';
import { Note, Warnings } from '../../components/states.tsx';

export interface Erasure {
  selection: { user_id: string; session_id?: string; id?: string };
  /** Of the one memory, if only one is to go. */
  content?: string;
}

export function ConfirmForget(props: { erasure: Erasure; onConfirm(): void; onClose(): void }): JSX.Element {
  const { selection, content } = props.erasure;
  const everything = selection.id === undefined;
  return (
    <Dialog title={everything ? `Forget ${selection.user_id}?` : 'Forget this memory?'} onClose={props.onClose}>
      {everything ? (
        <p>This erases all of the user's facts and messages, in every session, whether or not they are shown here.</p>
      ) : (
        <blockquote class="tier-quote">{content}</blockquote>
      )}
      <p class="soft">It cannot be undone. Copies can remain in derived datasets and backups.</p>
      <div class="row">
        <button type="button" onClick={props.onClose}>
          Keep
        </button>
        <button type="button" class="danger" onClick={props.onConfirm}>
          Forget for good
        </button>
      </div>
    </Dialog>
  );
}

/** The first insight counts the rows of each table, and the others say where copies remain. */
export function Erased({ reply }: { reply: ForgetMemoryReply }): JSX.Element {
  const [counts, ...caveats] = reply.insights;
  return (
    <>
      <Note tone={reply.row_count > 0 ? 'good' : 'plain'}>{counts}</Note>
      <Warnings warnings={caveats} />
    </>
  );
}
