import type { ErrorBody } from '../common/errors.ts';
import type { TASKS } from './tasks/tasks.ts';

export type TaskName = keyof typeof TASKS;
export type TaskInput<Name extends TaskName> = Parameters<(typeof TASKS)[Name]>[1];
export type TaskOutput<Name extends TaskName> = Awaited<ReturnType<(typeof TASKS)[Name]>>;

export interface TaskRequest {
  task: TaskName;
  input: unknown;
  tenantId: string;
  /** The only folders that the tenant's engine may open. */
  directories: string[];
}

export interface WorkerOptions {
  memoryMb: number;
  spillFolder: string;
}

/** `spent` asks the pool to replace this worker. */
export type TaskReply = { spent: boolean } & ({ output: unknown } | { error: ErrorBody; detail: string });

/** What a worker's watchdog prints before it kills its own process. */
export const OVER_MEMORY = 'cistern worker passed its memory share';
