import { CisternError } from '../common/errors.ts';
import type { Settings } from '../settings/settings.ts';

export const SCRATCH = 'scratch';
const PREFIX = `${SCRATCH}.`;

/** The full name of a dataset that a tool was given a `target` for. */
export function nameIn(target: 'lakehouse' | 'scratch' | undefined, name: string): string {
  if (target === 'lakehouse' && name.startsWith(PREFIX)) {
    const message = `"${name}" is a scratch name, but target is "lakehouse".`;
    throw new CisternError('invalid_argument', message, 'Leave out target, or the prefix.');
  }
  return target === 'scratch' && !name.startsWith(PREFIX) ? PREFIX + name : name;
}

/** When a dataset of this name ends, if it is written now. */
export function expiryOf({ scratchHours }: Settings, name: string): number | null {
  if (!name.startsWith(PREFIX)) return null;
  if (scratchHours > 0) return Math.ceil(Date.now() + scratchHours * 3_600_000);
  throw new CisternError('forbidden', 'The operator has turned scratch datasets off.', 'Store it as an ordinary one.');
}
