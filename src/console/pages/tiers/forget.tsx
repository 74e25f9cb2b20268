import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { ForgetMemoryReply } from '../../../tiers/erase/forget.ts';
import { callTool } from '../../api/tools.ts';
import { Confirm } from '../../components/confirm.tsx';
import { Note } from '../../components/states.tsx';
import { formatId, Insights } from './parts.tsx';

export interface Erasure {
  selection: { user_id: string; session_id?: string; id?: string };
  /** Of the one memory, if only one is to go. */
  content?: string;
}

interface ConfirmForgetProps {
  erasure: Erasure;
  onDone(reply: ForgetMemoryReply): void;
  onClose(): void;
}

export function ConfirmForget({ erasure: { selection, content }, ...outcomes }: ConfirmForgetProps): JSX.Element {
  const everything = selection.id === undefined;
  return (
    <Confirm
      title={everything ? `Forget ${formatId(selection.user_id)}?` : 'Forget this memory?'}
      verb="Forget for good"
      work={(options) => callTool<ForgetMemoryReply>('forget_memory', selection, options)}
      {...outcomes}
    >
      {everything ? (
        <p>This erases all of the user's facts and messages, in every session, whether or not they are shown here.</p>
      ) : (
        <blockquote class="tier-quote">{content}</blockquote>
      )}
      <p class="soft">It cannot be undone. Copies can remain in derived datasets and backups.</p>
    </Confirm>
  );
}

export function Erased({ reply }: { reply: ForgetMemoryReply }): JSX.Element {
  const { row_count, derived_datasets, tier_copies, backups, insights } = reply;
  const copies = derived_datasets.length + tier_copies.length + backups.length;
  const isComplete = row_count > 0 && copies === 0;
  const box = useRef<HTMLDivElement>(null);
  // The row may have been far down the page.
  useEffect(() => {
    if (!isComplete) box.current?.scrollIntoView({ block: 'center' });
  }, [reply]);
  return (
    <div ref={box}>
      <Note tone={isComplete ? 'good' : 'warn'}>
        <strong>
          {row_count === 0 ? 'Nothing was forgotten' : isComplete ? 'Forgotten' : 'Forgotten, but copies may remain'}
        </strong>
        <Insights insights={insights} />
      </Note>
    </div>
  );
}
