import type { Progress } from '../common/call.ts';
import { hasCode } from './api/errors.ts';
import { type Doubts, type Writing, wereSettledElsewhere } from './api/write.ts';
import { Store } from './store.ts';

export interface TaskState<Value> {
  busy: boolean;
  progress?: Progress;
  value?: Value;
  error?: unknown;
}

export type Work<Value> = (options: Required<Writing>) => Promise<Value>;

/** Work that the user starts. It does one piece at a time, whether or not anything shows it. */
export class Task<Value> extends Store<TaskState<Value>> {
  protected running?: AbortController;
  protected readonly doubts: Doubts = new Map();
  #last?: Work<Value>;

  constructor() {
    super({ busy: false });
  }

  /** Gives the value, or `undefined` if the work failed or was cancelled. It does nothing while other work runs. */
  run(work: Work<Value>): Promise<Value | undefined> {
    return this.#perform(work);
  }

  async retry(): Promise<Value | undefined> {
    return this.#last && this.#perform(this.#last);
  }

  /** Stops what is running, and clears the last outcome. */
  cancel(): void {
    this.running?.abort();
    this.running = undefined;
    this.set({ busy: false });
  }

  async #perform(work: Work<Value>): Promise<Value | undefined> {
    if (this.running) return undefined;
    const own = new AbortController();
    const { signal } = own;
    [this.running, this.#last] = [own, work];
    this.set({ busy: true });
    const report = (progress: Progress): void => {
      if (this.running === own && !signal.aborted) this.set({ busy: true, progress });
    };
    const outcome: Omit<TaskState<Value>, 'busy'> = await work({ signal, report, doubts: this.doubts }).then(
      (value) => ({ value }),
      (error: unknown) => (error === signal.reason ? {} : { error }),
    );
    if (this.running !== own) return undefined;
    this.running = undefined;
    this.set({ busy: false, ...outcome });
    return outcome.value;
  }
}

/** Work that changes something, so that its outcome must be known and seen. */
export class WriteTask<Value> extends Task<Value> {
  /** It may or may not have been stored. */
  get inDoubt(): boolean {
    return hasCode(this.state.error, 'outcome_unknown');
  }

  get unsettled(): boolean {
    return this.state.busy || this.inDoubt;
  }

  /** Another dialog may have made the same write, and learnt its outcome. */
  catchUp(): void {
    if (this.inDoubt && wereSettledElsewhere(this.doubts)) void this.retry();
  }

  /** Other work on top of a write in doubt could store the same rows twice, so that one is settled instead. */
  override run(work: Work<Value>): Promise<Value | undefined> {
    return this.inDoubt ? this.retry() : super.run(work);
  }

  /** The write may be done already, so the work goes on until the server has said. */
  override cancel(): void {
    if (!this.unsettled) super.cancel();
    if (!this.running) return;
    this.running.abort();
    this.set({ busy: true, progress: { stage: 'Cancelling…' } });
  }
}
