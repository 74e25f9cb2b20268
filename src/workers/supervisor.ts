import { onAbort, shuttingDown } from '../common/call.ts';
import type { Launch, LaunchedChild } from './launch.ts';
import { type FromChild, READY, type ToChild } from './supervised.ts';

export interface SupervisorOptions<Notice> {
  launch: Launch;
  /** The error for requests that a child's end leaves unanswered, from what the child printed or threw. */
  explainEnd(lastWords: unknown): unknown;
  /** Takes what the child says of its own accord. */
  onNotice?(notice: Notice): void;
  /** How long a child may ignore a cancel before it is killed. */
  graceMs?: number;
  /** Tells the child of a cancel, if it is too busy to read a message. */
  interrupt?(): void;
}

/** One child, from its start to its end. */
interface Life<Reply> {
  child: LaunchedChild;
  usable: boolean;
  ready: Promise<unknown>;
  /** Gives the error that explains the end. */
  ended: Promise<unknown>;
  waiting: Map<number, { resolve(reply: Reply): void; reject(error: unknown): void }>;
}

/** Keeps one child, a process or a thread, for work that may hang or crash. */
export class Supervisor<Request, Reply, Notice = never> {
  readonly #options: SupervisorOptions<Notice>;
  #life?: Life<Reply>;
  #lastId = READY.id;
  #closed = false;

  constructor(options: SupervisorOptions<Notice>) {
    this.#options = options;
  }

  /** False before the start, and once the child is ending. */
  get usable(): boolean {
    return this.#life?.usable === true;
  }

  /** Starts a child, or replaces one that has ended, and waits until it can take a request. */
  async start(): Promise<void> {
    if (this.#closed) throw shuttingDown();
    if (!this.#life?.usable) this.#life = this.#launch();
    await this.#life.ready;
  }

  /**
   * The request is cancelled when the signal aborts or its time is up. Even then it settles only when the child has
   * replied or ended, so that the caller can safely clean up after it.
   */
  async request(
    request: Request,
    { signal, limitMs }: { signal?: AbortSignal; limitMs?: number } = {},
  ): Promise<Reply> {
    const life = this.#life;
    if (!life) throw new Error('The child was never started.');
    if (!life.usable) throw await life.ended;
    this.#lastId += 1;
    const reply = this.#replyTo(this.#lastId, life);
    life.child.send({ id: this.#lastId, request } satisfies ToChild<Request>);

    const { graceMs = 0, interrupt = () => life.child.send('cancel' satisfies ToChild<Request>) } = this.#options;
    let killTimer: NodeJS.Timeout | undefined;
    const cancel = (): void => {
      interrupt();
      killTimer ??= setTimeout(() => this.#kill(life), graceMs);
    };
    const limitTimer = limitMs === undefined ? undefined : setTimeout(cancel, limitMs);
    const stopListening = signal && onAbort(signal, cancel);
    try {
      return await reply;
    } finally {
      stopListening?.();
      clearTimeout(limitTimer);
      clearTimeout(killTimer);
    }
  }

  /** Ends the child at once. The next start makes another. */
  kill(): void {
    if (this.#life) this.#kill(this.#life);
  }

  /** Resolves once the current child is gone. */
  async ended(): Promise<void> {
    await this.#life?.ended;
  }

  /** Ends the child for good. */
  close(): Promise<void> {
    this.#closed = true;
    this.kill();
    return this.ended();
  }

  #launch(): Life<Reply> {
    const waiting: Life<Reply>['waiting'] = new Map();
    const onMessage = (message: FromChild<Reply, Notice>): void => {
      if ('notice' in message) {
        this.#options.onNotice?.(message.notice);
        return;
      }
      waiting.get(message.id)?.resolve(message.reply as Reply);
      waiting.delete(message.id);
      if (waiting.size === 0 && life.usable) child.holdParent?.(false);
    };
    const child = this.#options.launch({ onMessage, onError: () => this.#kill(life) });
    const ended = child.ended.then((lastWords) => {
      life.usable = false;
      const error = this.#options.explainEnd(lastWords);
      for (const { reject } of waiting.values()) reject(error);
      return error;
    });
    const life: Life<Reply> = {
      child,
      usable: true,
      ready: this.#replyTo(READY.id, { child, waiting }),
      ended,
      waiting,
    };
    return life;
  }

  #replyTo(id: number, { child, waiting }: Pick<Life<Reply>, 'child' | 'waiting'>): Promise<Reply> {
    child.holdParent?.(true);
    return new Promise((resolve, reject) => waiting.set(id, { resolve, reject }));
  }

  #kill(life: Life<Reply>): void {
    life.usable = false;
    life.child.kill();
  }
}
