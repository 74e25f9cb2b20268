import { useEffect, useState } from 'preact/hooks';

export interface Load<Value> {
  value?: Value;
  error?: unknown;
  loading: boolean;
  /** Loads again, and keeps the last value in view meanwhile. */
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
      (error: unknown) => signal.aborted || setOutcome({ key, round, error }),
    );
    return () => controller.abort();
  }, [key, round]);
  const current = outcome?.key === key ? outcome : undefined;
  const loading = current?.round !== round;
  return { value: current?.value, error: current?.error, loading, reload: () => setRound((last) => last + 1) };
}

/** Reloads `milliseconds` after each load has ended. With `undefined`, it pauses. */
export function usePolling({ loading, reload }: Load<unknown>, milliseconds: number | undefined): void {
  useEffect(() => {
    if (loading || milliseconds === undefined) return;
    const timer = setTimeout(reload, milliseconds);
    return () => clearTimeout(timer);
  }, [loading, milliseconds]);
}
