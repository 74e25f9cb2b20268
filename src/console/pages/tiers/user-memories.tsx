import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ForgetMemoryReply } from '../../../tiers/erase/forget.ts';
import { callTool } from '../../api/tools.ts';
import { Badge, Time } from '../../components/layout.tsx';
import { Empty, ErrorNote, Loaded, Loading } from '../../components/states.tsx';
import { formatCount } from '../../format.ts';
import { useAction } from '../../hooks/use-action.ts';
import { useLoad } from '../../hooks/use-load.ts';
import { ConfirmForget, Erased, type Erasure } from './forget.tsx';
import { Attributes, isMatch, Summary, type TierReply } from './parts.tsx';

const MOST_MEMORIES = 100;

interface Memory {
  id: string;
  type: 'fact' | 'message';
  content: string;
  ts: string;
  score?: number;
  session_id?: string;
  role?: string;
  key?: string | null;
  superseded_at?: string | null;
  /** Text, if it was too long for the reply. */
  metadata: Record<string, unknown> | string;
}

export function UserMemories({ user, query }: { user: string; query: string }): JSX.Element {
  const args = { user_id: user, query, k: MOST_MEMORIES, include_superseded: true };
  const memories = useLoad(
    (signal) => callTool<TierReply<Memory>>('get_conversation_history', args, { signal }),
    [args],
  );
  const [asked, setAsked] = useState<Erasure>();
  const forgetting = useAction<ForgetMemoryReply>();
  const forget = async ({ selection }: Erasure): Promise<void> => {
    setAsked(undefined);
    await forgetting.run((options) => callTool('forget_memory', selection, options));
    memories.reload();
  };
  // A message's id is unique only within its session.
  const ask = ({ id, session_id, content }: Memory): void =>
    setAsked({ selection: { user_id: user, session_id, id }, content });

  return (
    <>
      <div class="heading">
        <h2>Memories of {user}</h2>
        <button
          type="button"
          class="danger"
          disabled={forgetting.busy}
          onClick={() => setAsked({ selection: { user_id: user } })}
        >
          Forget this user
        </button>
      </div>
      {forgetting.busy && <Loading label="Erasing…" />}
      <ErrorNote error={forgetting.error} />
      {forgetting.value && <Erased reply={forgetting.value} />}
      <Loaded load={memories}>
        {(reply) => {
          const rows = reply.rows_preview.filter(isMatch);
          if (rows.length === 0) {
            return <Empty icon="user" title={query ? 'No memories match' : 'Nothing is remembered of this user'} />;
          }
          return (
            <>
              <Summary reply={reply} shown={`${formatCount(rows.length)} shown, ${query ? 'best' : 'newest'} first`} />
              <ol class="card entries" aria-label="Memories">
                {rows.map((memory) => (
                  <li key={JSON.stringify([memory.session_id, memory.id])}>
                    <Entry memory={memory} />
                    <button type="button" class="quiet" disabled={forgetting.busy} onClick={() => ask(memory)}>
                      Forget
                    </button>
                  </li>
                ))}
              </ol>
            </>
          );
        }}
      </Loaded>
      {asked && <ConfirmForget erasure={asked} onConfirm={() => forget(asked)} onClose={() => setAsked(undefined)} />}
    </>
  );
}

function Entry({ memory }: { memory: Memory }): JSX.Element {
  const { type, content, ts, session_id, role, key, superseded_at, metadata } = memory;
  const source = type === 'fact' ? key : `${role} in ${session_id}`;
  return (
    <div class="entry">
      <div class="row">
        <Badge tone={type === 'fact' ? 'accent' : 'plain'}>{type}</Badge>
        {superseded_at && <Badge tone="warn">superseded</Badge>}
        <small class="soft">
          {source && `${source} · `}
          <Time value={ts} />
        </small>
      </div>
      <p>{content}</p>
      <Attributes values={typeof metadata === 'string' ? { metadata } : metadata} />
    </div>
  );
}
