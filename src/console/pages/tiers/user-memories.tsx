import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ForgetMemoryReply } from '../../../tiers/erase/forget.ts';
import type { MemoryRow } from '../../../tiers/warm/conversation/page.ts';
import { Empty } from '../../components/states.tsx';
import { useSession } from '../../shell/session.ts';
import { ConfirmForget, Erased, type Erasure } from './forget.tsx';
import { MemoryList } from './memory-list.tsx';
import { formatId } from './parts.tsx';
import { useMemories } from './use-memories.ts';

export function UserMemories({ user, query }: { user: string; query: string }): JSX.Element {
  const mayForget = useSession().may('write');
  const [asked, setAsked] = useState<Erasure>();
  const [erased, setErased] = useState<ForgetMemoryReply>();
  // The lists start again once the user is forgotten, since their later pages have gone.
  const [timesForgotten, setTimesForgotten] = useState(0);
  const done = (reply: ForgetMemoryReply): void => {
    if (asked?.selection.id === undefined) setTimesForgotten(timesForgotten + 1);
    setAsked(undefined);
    setErased(reply);
  };
  // A message's id is unique only within its session.
  const ask = ({ id, session_id, content }: MemoryRow): void =>
    setAsked({ selection: { user_id: user, session_id, id }, content });

  return (
    <>
      <div class="heading">
        <h2>Memories of {formatId(user)}</h2>
        {mayForget && (
          <button type="button" class="danger" onClick={() => setAsked({ selection: { user_id: user } })}>
            Forget this user
          </button>
        )}
      </div>
      {erased && <Erased reply={erased} />}
      <Lists key={timesForgotten} user={user} query={query} onForget={mayForget ? ask : undefined} />
      {asked && <ConfirmForget erasure={asked} onDone={done} onClose={() => setAsked(undefined)} />}
    </>
  );
}

function Lists({
  user,
  query,
  onForget,
}: {
  user: string;
  query: string;
  onForget?(memory: MemoryRow): void;
}): JSX.Element {
  const facts = useMemories({ user_id: user, query, only: 'facts' });
  const messages = useMemories({ user_id: user, query, only: 'messages' });
  if ([facts, messages].every(({ paging, load }) => !paging.back && load.value?.memories.length === 0)) {
    return <Empty icon="user" title={query ? 'No memories match' : 'Nothing is remembered of this user'} />;
  }
  return (
    <>
      <MemoryList title="Facts" pages={facts} onForget={onForget} />
      <MemoryList title="Messages" pages={messages} onForget={onForget} />
    </>
  );
}
