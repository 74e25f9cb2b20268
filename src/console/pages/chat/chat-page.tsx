import './chat.css';
import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { requestJson } from '../../api/request.ts';
import { CheckField, Form } from '../../components/controls.tsx';
import { Icon } from '../../components/icon.tsx';
import { Page } from '../../components/layout.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { useLoad } from '../../hooks/use-load.ts';
import { useSession } from '../../shell/session.ts';
import { type Conversation, useConversation } from './conversation.ts';
import { ExchangeView } from './exchange.tsx';

export function ChatPage(): JSX.Element {
  const analyst = useLoad((signal) => requestJson<{ model: string | null; hint?: string }>('api/chat', { signal }));
  const conversation = useConversation();
  const [write, setWrite] = useState(false);
  const startAgain = (): void => {
    conversation.clear();
    setWrite(false);
  };
  const newChat = conversation.exchanges.length > 0 && (
    <button type="button" onClick={startAgain}>
      <Icon name="plus" />
      New chat
    </button>
  );
  return (
    <div class="chat-page">
      <Page title="Chat" lead={analyst.value?.model ?? undefined} actions={newChat}>
        <Loaded load={analyst}>
          {({ model, hint }) =>
            model ? (
              <Chat conversation={conversation} write={write} onWrite={setWrite} />
            ) : (
              <Empty icon="chat" title="The analyst is not set up">
                {hint}
              </Empty>
            )
          }
        </Loaded>
      </Page>
    </div>
  );
}

function Chat(props: { conversation: Conversation; write: boolean; onWrite(write: boolean): void }): JSX.Element {
  const { conversation, write } = props;
  const { exchanges, busy } = conversation;
  const [draft, setDraft] = useState('');
  const log = useRef<HTMLDivElement>(null);
  const box = useRef<HTMLTextAreaElement>(null);
  const mayWrite = useSession().may('write');
  const ask = (question: string): void => {
    void conversation.ask(question, write);
    // The log is laid out from its end.
    log.current?.scrollTo(0, 0);
  };
  const submit = (): void => {
    if (busy || draft.trim() === '') return;
    ask(draft.trim());
    setDraft('');
  };
  const stop = (): void => {
    conversation.stop();
    box.current?.focus();
  };
  const sendOnEnter = (event: KeyboardEvent): void => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    submit();
  };
  return (
    <div class="chat">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div class="log" role="log" aria-label="Conversation" tabIndex={0} ref={log}>
        <div>
          {exchanges.length === 0 && (
            <Empty icon="chat" title="Ask about your data">
              The analyst answers from your datasets and tiers, and shows each query that it runs. Your questions, and
              the rows that it reads, are sent to the model's provider.
            </Empty>
          )}
          {exchanges.map((exchange, at) => (
            <ExchangeView
              key={at}
              exchange={exchange}
              retry={exchange === exchanges.at(-1) ? () => ask(exchange.question) : undefined}
            />
          ))}
        </div>
      </div>
      <Form class="composer" onSubmit={submit}>
        <textarea
          ref={box}
          aria-label="Question"
          placeholder={exchanges.length > 0 ? 'Ask a follow-up' : 'Ask a question'}
          value={draft}
          onInput={(event) => setDraft(event.currentTarget.value)}
          onKeyDown={sendOnEnter}
        />
        <div class="heading">
          {mayWrite ? (
            <CheckField label="May change data" value={write} onChange={props.onWrite} />
          ) : (
            <span class="soft">Only reads</span>
          )}
          {/* Stop never takes the place of Ask, or a double click would cancel its own question. */}
          <div class="row">
            {busy && (
              <button type="button" onClick={stop}>
                Stop
              </button>
            )}
            <button type="submit" class="primary" aria-disabled={busy}>
              Ask
            </button>
          </div>
        </div>
      </Form>
    </div>
  );
}
