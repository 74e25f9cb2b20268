import { useLayoutEffect, useReducer } from 'preact/hooks';
import type { Store } from '../store.ts';

export function useStore<State>(store: Store<State>): State {
  const [, render] = useReducer<number, unknown>((count) => count + 1, 0);
  const { state } = store;
  useLayoutEffect(() => {
    // A child's effect runs first, and may have changed it already.
    if (store.state !== state) render(undefined);
    return store.watch(render);
  }, [store]);
  return state;
}
