import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { endedWrites } from '../api/write.ts';
import { Store } from '../store.ts';
import { WriteTask } from '../task.ts';
import { type Action, useTask } from './use-action.ts';

export interface LeftWrite {
  title: string;
  task: WriteTask<unknown>;
}

/** The writes whose dialog or page closed before their outcome was known. The shell shows them. */
export const leftWrites = new Store<LeftWrite[]>([]);

endedWrites.watch(() => {
  for (const { task } of leftWrites.state) task.catchUp();
});

const shownWrites = new Set<WriteTask<unknown>>();

export function hasUnsettledWrites(): boolean {
  return [...shownWrites, ...leftWrites.state.map(({ task }) => task)].some((task) => task.unsettled);
}

export type Write<Value> = Action<Value> & { inDoubt: boolean };

/** The one way to change something. `title` names the write once its component has gone, and `onDone` is then not told. */
export function useWrite<Value>(title: string, onDone?: (value: Value) => void): Write<Value> {
  const [task] = useState(() => new WriteTask<Value>());
  const latest = useRef({ title, onDone });
  latest.current = { title, onDone };
  useLayoutEffect(() => {
    const write = task as WriteTask<unknown>;
    shownWrites.add(write);
    const stopWatching = task.watch(({ value }) => value !== undefined && latest.current.onDone?.(value));
    return () => {
      stopWatching();
      shownWrites.delete(write);
      if (task.unsettled) leftWrites.set([...leftWrites.state, { title: latest.current.title, task: write }]);
    };
  }, []);
  return { ...useTask(task), inDoubt: task.inDoubt };
}
