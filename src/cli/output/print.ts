import { CisternError, messageOf } from '../../common/errors.ts';
import { harmlessText } from './harmless.ts';

export function print(text: string): void {
  process.stdout.write(`${harmlessText(text)}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

/** Remarks go to stderr, so that a pipe gets only the result. */
export function printRemark(text: string): void {
  process.stderr.write(`${harmlessText(text)}\n`);
}

export function printError(error: unknown): void {
  if (error instanceof CisternError) printRemark(`error (${error.code}): ${error.message}\nhint: ${error.hint}`);
  else printRemark(`error: ${messageOf(error)}`);
}
