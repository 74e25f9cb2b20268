import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { condaEnvironment } from './conda.ts';

/** Runs a script of this folder, which takes JSON on its standard input and prints JSON. */
export async function runPython(script, input) {
  const python = join(await condaEnvironment('python'), 'bin', 'python');
  const path = fileURLToPath(new URL(script, import.meta.url));
  // -E and -s keep the developer's own packages out, and -B keeps byte code out of the checkout.
  const running = promisify(execFile)(python, ['-E', '-s', '-B', path], { maxBuffer: Number.POSITIVE_INFINITY });
  // A script that dies before it reads is reported by its exit status, with its traceback.
  running.child.stdin.on('error', () => {});
  running.child.stdin.end(JSON.stringify(input));
  return JSON.parse((await running).stdout);
}
