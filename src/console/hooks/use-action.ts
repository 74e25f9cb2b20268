import { useRef, useState } from 'preact/hooks';
import type { Progress } from '../../common/call.ts';
import type { CallOptions } from '../api/tools.ts';

interface ActionState<Value> {
  busy: boolean;
  progress?: Progress;
  value?: Value;
  error?: unknown;
}

export interface Action<Value> extends ActionState<Value> {
  /** Gives the value, or `undefined` if the work failed or was cancelled. It does nothing while other work runs. */
  run(work: (options: Required<CallOptions>) => Promise<Value>): Promise<Value | undefined>;
  /** Stops what is running, and clears the last outcome. */
  cancel(): void;
}

/** Work that the user starts. Unlike a load, it goes on when they leave the page. */
export function useAction<Value>(): Action<Value> {
  const [state, setState] = useState<ActionState<Value>>({ busy: false });
  const running = useRef<AbortController | null>(null);
  const end = (outcome?: Partial<ActionState<Value>>): void => {
    running.current = null;
    setState({ busy: false, ...outcome });
  };
  return {
    ...state,
    async run(work) {
      if (running.current) return undefined;
      running.current = new AbortController();
      const { signal } = running.current;
      setState({ busy: true });
      try {
        const value = await work({
          signal,
          report: (progress) => signal.aborted || setState({ busy: true, progress }),
        });
        signal.throwIfAborted();
        end({ value });
        return value;
      } catch (error) {
        if (!signal.aborted) end({ error });
        return undefined;
      }
    },
    cancel() {
      running.current?.abort();
      end();
    },
  };
}
