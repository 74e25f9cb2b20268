import { useLayoutEffect, useReducer, useState } from 'preact/hooks';
import type { Answer, ToolCall } from '../../../analyst/answer.ts';
import { type Session, useSession } from '../../shell/session.ts';
import { type StepEvent, streamAnswer } from './stream.ts';

/** A call has only its first three fields until it ends. */
export type Call = Pick<ToolCall, 'id' | 'tool' | 'arguments'> & Partial<ToolCall>;

export interface Exchange {
  question: string;
  write: boolean;
  /** What the model said and did, in order. */
  steps: (string | Call)[];
  status: 'running' | 'answered' | 'stopped' | 'failed';
  answer?: Answer;
  error?: unknown;
}

export class Conversation {
  exchanges: Exchange[] = [];
  onChange?: () => void;
  #running?: AbortController;

  get busy(): boolean {
    return this.exchanges.at(-1)?.status === 'running';
  }

  async ask(question: string, write: boolean): Promise<void> {
    if (this.busy) return;
    // An exchange that did not end in an answer is not part of what the model remembers.
    const history = this.exchanges.findLast(({ answer }) => answer)?.answer?.history;
    const exchange: Exchange = { question, write, steps: [], status: 'running' };
    const update = (change: Partial<Exchange>): void => {
      Object.assign(exchange, change);
      this.onChange?.();
    };
    this.#running = new AbortController();
    const { signal } = this.#running;
    this.exchanges.push(exchange);
    update({});
    try {
      const answer = await streamAnswer({ question, history, write }, signal, (event) =>
        update({ steps: withEvent(exchange.steps, event) }),
      );
      update({ status: 'answered', answer });
    } catch (error) {
      update(signal.aborted ? { status: 'stopped' } : { status: 'failed', error });
    }
  }

  /** The server cancels a question whose connection closes. */
  stop(): void {
    this.#running?.abort();
  }

  clear(): void {
    this.stop();
    this.exchanges = [];
    this.onChange?.();
  }
}

function withEvent(steps: Exchange['steps'], event: StepEvent): Exchange['steps'] {
  if (event.type === 'tool_call') return [...steps, event];
  if (event.type === 'tool_result') {
    // Some providers use a call's id again in a later step.
    const at = steps.findLastIndex((step) => typeof step !== 'string' && step.id === event.id);
    return at < 0 ? [...steps, event] : steps.with(at, event);
  }
  const last = steps.at(-1);
  return typeof last === 'string' ? steps.with(-1, last + event.text) : [...steps, event.text];
}

/** A chat outlasts a visit to another page, but not a reload or a change of user or tenant. */
const conversations = new WeakMap<Session, Conversation>();

export function useConversation(): Conversation {
  const session = useSession();
  const [conversation] = useState(() => conversations.get(session) ?? new Conversation());
  const [, render] = useReducer<number, void>((count) => count + 1, 0);
  useLayoutEffect(() => {
    conversations.set(session, conversation);
    conversation.onChange = render;
    return () => {
      conversation.onChange = undefined;
    };
  }, []);
  return conversation;
}
