import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { start } from '../../cli/processes.ts';
import { condaEnvironment } from '../../support/conda.ts';

const SCRIPT = fileURLToPath(new URL('mcp_client.py', import.meta.url));

/** Gives a Python that has the official MCP client. That comes from PyPI, since conda-forge's is a major version behind. */
export async function installPythonClient() {
  const python = join(await condaEnvironment('mcp'), 'bin', 'python');
  await promisify(execFile)(python, ['-I', '-m', 'pip', 'install', '--quiet', 'mcp==2.4.1']);
  return python;
}

/** Runs a scenario of mcp_client.py, and gives what it saw. `visit` plays the user, at each page that it would open. */
export async function runScenario(python, request, visit?) {
  const { child, exited } = start([python, '-I', '-B', SCRIPT], {});
  const errors = text(child.stderr);
  child.stdin.end(JSON.stringify(request));
  let seen = null;
  for await (const line of createInterface(child.stdout)) {
    const message = JSON.parse(line);
    if (message.page) await visit(message.page);
    else seen = message;
  }
  if ((await exited) !== 0) throw new Error(await errors);
  return seen;
}
