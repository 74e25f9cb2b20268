import { type ChildProcess, fork } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { type Call, onAbort } from '../common/call.ts';
import { CisternError } from '../common/errors.ts';
import { newId } from '../common/ids.ts';
import { type FromWorker, OVER_MEMORY, type TaskRequest, type ToWorker, type WorkerOptions } from './protocol.ts';

/** How long a cancelled task may ignore its interrupt before the process is killed. */
const CANCEL_GRACE_MS = 300;

/** The server's handle on one worker process. */
export class WorkerProcess {
  /** Rejects when the process ends before it can take a task. */
  readonly ready: Promise<unknown>;
  /** Resolves once the process is gone and its spill files are removed. */
  readonly ended: Promise<void>;
  /** False once the process is ending. */
  usable = true;
  readonly #child: ChildProcess;
  readonly #memoryMb: number;
  #stderr = '';
  #report?: Call['report'];
  #waiting?: { resolve(message: FromWorker): void; reject(error: Error): void };

  constructor(memoryMb: number, spillRoot: string) {
    const options: WorkerOptions = { memoryMb, spillFolder: join(spillRoot, newId()) };
    const withoutSecrets = Object.entries(process.env).filter(([name]) => !/^(CISTERN|AWS)_/.test(name));
    this.#memoryMb = memoryMb;
    this.#child = fork(createRequire(import.meta.url).resolve('#duckdb-worker'), [JSON.stringify(options)], {
      env: { ...Object.fromEntries(withoutSecrets), TZ: 'UTC' },
      execArgv: [`--max-old-space-size=${Math.floor(memoryMb * 0.75)}`],
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    this.#child.stderr?.on('data', (chunk: Buffer) => {
      this.#stderr = (this.#stderr + chunk).slice(-8000);
    });
    this.#child.on('message', (message: FromWorker) =>
      message.kind === 'progress' ? this.#report?.({ percent: message.percent }) : this.#waiting?.resolve(message),
    );
    this.#child.on('error', () => this.kill());
    this.ready = this.#nextMessage();
    this.ended = new Promise((resolve) => {
      this.#child.once('close', () => {
        this.usable = false;
        this.#waiting?.reject(this.#explainDeath());
        rm(options.spillFolder, { recursive: true, force: true }).then(resolve, () => resolve());
      });
    });
  }

  /** Settles only when the task has really stopped, so that its files can be removed. */
  async run(request: TaskRequest, { signal, report }: Pick<Call, 'signal' | 'report'>): Promise<unknown> {
    this.#report = report;
    const answer = this.#nextMessage();
    this.#send({ kind: 'run', ...request });
    let killTimer: NodeJS.Timeout | undefined;
    const stopListening = onAbort(signal, () => {
      this.#send({ kind: 'cancel' });
      killTimer = setTimeout(() => this.kill(), CANCEL_GRACE_MS);
    });
    try {
      const message = await answer;
      if (!('spent' in message)) throw new Error('A worker started twice.');
      if (message.spent) this.kill();
      if (message.kind === 'done') return message.output;
      const { code, message: text, hint } = message.error;
      throw new CisternError(code, text, hint, { cause: message.detail });
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      stopListening();
      clearTimeout(killTimer);
    }
  }

  kill(): void {
    this.usable = false;
    this.#child.kill('SIGKILL');
  }

  #send(message: ToWorker): void {
    this.#child.send(message);
  }

  #nextMessage(): Promise<FromWorker> {
    return new Promise((resolve, reject) => {
      this.#waiting = { resolve, reject };
    });
  }

  #explainDeath(): CisternError {
    const options = { cause: this.#stderr };
    if (this.#stderr.includes(OVER_MEMORY) || this.#stderr.includes('heap out of memory')) {
      return new CisternError(
        'limit_exceeded',
        `The work needed more than its ${this.#memoryMb} MB of memory, and was stopped.`,
        'Avoid very large single values such as huge lists or strings, filter earlier, or work in steps. The operator can raise CISTERN_MEMORY_MB.',
        options,
      );
    }
    return new CisternError(
      'unavailable',
      'The worker process stopped before it finished, so nothing was written.',
      'Try again. If it stops again, the query or file is the likely cause.',
      options,
    );
  }
}
