import { execFile, spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, onTestFinished } from 'vitest';
import { condaEnvironment } from './conda.ts';

async function commandFor(script) {
  const python = join(await condaEnvironment('python'), 'bin', 'python');
  // -E and -s keep the developer's own packages out, and -B keeps byte code out of the checkout.
  return [python, ['-E', '-s', '-B', fileURLToPath(new URL(script, import.meta.url))]] as const;
}

/** Starts a script of this folder that answers each line with a line of JSON. It ends with its standard input. */
async function converse(script) {
  const child = spawn(...(await commandFor(script)), { stdio: ['pipe', 'pipe', 'inherit'] });
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  const ask = async (question) => {
    child.stdin.write(`${question}\n`);
    const { value, done } = await answers.next();
    if (done) throw new Error(`${script} failed on ${question}.`);
    return JSON.parse(value);
  };
  return { child, ask };
}

/** Runs such a script until the test ends. Its first line is `setUp`, which it does not answer. */
export async function askPython(script, setUp) {
  const { child, ask } = await converse(script);
  onTestFinished(() => void child.kill());
  child.stdin.write(`${JSON.stringify(setUp)}\n`);
  return ask;
}

/** One reader for all the tests of a file, since PyIceberg takes seconds to load. */
export function usePyiceberg() {
  let reader: Awaited<ReturnType<typeof converse>> | undefined;
  afterAll(() => void reader?.child.kill());
  return async (catalog, scans) => {
    reader ??= await converse('read_iceberg.py');
    return reader.ask(JSON.stringify({ catalog, scans })).catch((error) => {
      reader = undefined;
      throw error;
    });
  };
}

/** Runs a script of this folder, which takes JSON on its standard input and prints JSON. */
export async function runPython(script, input) {
  const running = promisify(execFile)(...(await commandFor(script)), { maxBuffer: Number.POSITIVE_INFINITY });
  // A script that dies before it reads is reported by its exit status, with its traceback.
  running.child.stdin.on('error', () => {});
  running.child.stdin.end(JSON.stringify(input));
  return JSON.parse((await running).stdout);
}
