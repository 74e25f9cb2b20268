import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import { isPassing } from '../api/errors.ts';
import { endedWrites } from '../api/write.ts';

export interface Load<Value> {
  value?: Value;
  error?: unknown;
  loading: boolean;
  /** Loads again, and keeps the last value in view meanwhile, and also through an error that may pass. */
  reload(): void;
}

interface Outcome<Value> {
  key: string;
  round: number;
  value?: Value;
  error?: unknown;
}

/** Loads on mount and whenever `inputs`, which are compared as JSON, change. A superseded load is aborted. */
export function useLoad<Value>(load: (signal: AbortSignal) => Promise<Value>, inputs: unknown[] = []): Load<Value> {
  const key = JSON.stringify(inputs);
  const [round, setRound] = useState(0);
  const [outcome, setOutcome] = useState<Outcome<Value>>();
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    load(signal).then(
      (value) => signal.aborted || setOutcome({ key, round, value }),
      (error: unknown) =>
        signal.aborted ||
        setOutcome((last) => ({
          key,
          round,
          error,
          value: last?.key === key && isPassing(error) ? last.value : undefined,
        })),
    );
    return () => controller.abort();
  }, [key, round]);
  const current = outcome?.key === key ? outcome : undefined;
  const loading = current?.round !== round;
  return { value: current?.value, error: current?.error, loading, reload: () => setRound((last) => last + 1) };
}

/** Reloads after each write of this tab, wherever that was started. */
export function useFreshLoad<Value>(load: (signal: AbortSignal) => Promise<Value>, inputs?: unknown[]): Load<Value> {
  const loaded = useLoad(load, inputs);
  useLayoutEffect(() => endedWrites.watch(loaded.reload), []);
  return loaded;
}

/** Reloads `milliseconds` after each load has ended, or later if the server asks. With `undefined`, it pauses. */
export function usePolling({ loading, error, reload }: Load<unknown>, milliseconds: number | undefined): void {
  useEffect(() => {
    if (loading || milliseconds === undefined) return;
    const timer = setTimeout(reload, Math.max(milliseconds, (isPassing(error) && error.retryAfterMs) || 0));
    return () => clearTimeout(timer);
  }, [loading, milliseconds]);
}
