import { useState } from 'preact/hooks';
import { Task, type TaskState } from '../task.ts';
import { useStore } from './use-store.ts';

export type Action<Value> = TaskState<Value> & Pick<Task<Value>, 'run' | 'retry' | 'cancel'>;

export function useTask<Value>(task: Task<Value>): Action<Value> {
  return {
    ...useStore(task),
    run: (work) => task.run(work),
    retry: () => task.retry(),
    cancel: () => task.cancel(),
  };
}

/** Work that the user starts, and that changes nothing. Unlike a load, it goes on when they leave the page. */
export function useAction<Value>(): Action<Value> {
  return useTask(useState(() => new Task<Value>())[0]);
}
