import { cut } from '../common/text.ts';
import { fitRows } from '../tiers/envelope.ts';
import type { Gateway } from '../tools/gateway.ts';
import type { ArgumentsOf } from '../tools/table.ts';
import { callTool } from '../tools/wait.ts';
import type { Turn } from './answer.ts';
import { KEPT_TURNS, MOST_TURNS } from './history.ts';

const RECALLED = 8;
const MOST_QUERY_CHARACTERS = 2000;

type Remembered = {
  content: string;
  type: 'fact' | 'message';
  role?: string;
  kind: string;
  session_id?: string;
  ts: string;
};

/** One user's conversation memory. It is the analyst's own, so a question's allow-list does not apply to it. */
export class Memory {
  readonly #gateway: Gateway;
  readonly #user: string;
  readonly #session: string | undefined;
  readonly #signal: AbortSignal;

  constructor(gateway: Gateway, user: string, session: string | undefined, signal: AbortSignal) {
    this.#gateway = gateway;
    this.#user = user;
    this.#session = session;
    this.#signal = signal;
  }

  /** Facts and past turns that bear on the question, but for those that the history already has. */
  async recall(question: string, history: Turn[]): Promise<object[]> {
    const { rows } = await this.#read({ query: cut(question, MOST_QUERY_CHARACTERS), k: RECALLED });
    return rows
      .filter((row) => !history.some(({ content }) => content === row.content))
      .map(({ type, role, content, ts }) => ({ type, role, content, ts }));
  }

  /** The session since its last summary, oldest first. */
  async history(): Promise<Turn[]> {
    const session_id = this.#session;
    if (session_id === undefined) return [];
    const rows: Remembered[] = [];
    let count = MOST_TURNS + 2 * KEPT_TURNS;
    let cursor: string | undefined;
    do {
      const page = await this.#read({ session_id, k: count - rows.length, cursor });
      rows.push(...page.rows);
      cursor = page.next;
      const summaryAt = rows.findIndex(({ kind }) => kind === 'summary');
      if (summaryAt >= 0) count = summaryAt + 1 + KEPT_TURNS;
    } while (cursor && rows.length < count);
    // Another client may have stored turns of any length, and the model's prompt must hold them all.
    const wanted = (fitRows(rows.slice(0, count)) as Remembered[]).filter(({ content }) => content !== '');
    const summary = wanted.find(({ kind }) => kind === 'summary');
    const turns = wanted
      .filter(({ kind }) => kind !== 'summary')
      .map(({ role, content }): Turn => ({ role: role === 'assistant' ? role : 'user', content }));
    return [...(summary ? [{ role: 'summary', content: summary.content } as const] : []), ...turns.reverse()];
  }

  async store(turns: Turn[]): Promise<void> {
    if (this.#session === undefined) return;
    const messages = turns.map((turn) =>
      turn.role === 'summary' ? { ...turn, role: 'system', kind: 'summary' } : turn,
    );
    const args = { session_id: this.#session, user_id: this.#user, messages };
    await callTool(this.#gateway, 'add_messages', args, this.#signal);
  }

  async #read(
    args: Omit<ArgumentsOf<'get_conversation_history'>, 'user_id'>,
  ): Promise<{ rows: Remembered[]; next?: string }> {
    const reply = await callTool(
      this.#gateway,
      'get_conversation_history',
      { ...args, user_id: this.#user },
      this.#signal,
    );
    return { rows: reply.rows_preview as Remembered[], next: reply.next_cursor ?? undefined };
  }
}
