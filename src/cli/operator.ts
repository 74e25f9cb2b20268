import type { Command } from 'commander';
import type { Call } from '../common/call.ts';
import type { Services } from '../services.ts';
import { settingsOf } from './options.ts';
import { untilStopped } from './stop-signal.ts';

/** Runs an operator's work straight on the back ends that the command's settings name. */
export async function withBackends<Result>(
  command: Command,
  work: (services: Services, call: Call) => Promise<Result>,
): Promise<Result> {
  const { operate } = await import('../operator/open.ts');
  return untilStopped((signal) => operate(settingsOf(command), signal, work));
}
