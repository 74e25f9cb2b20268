import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const SCRIPT = fileURLToPath(new URL('../../scripts/conda.sh', import.meta.url));

/** The folder of a named conda-forge environment, which is installed first if need be. */
export async function condaEnvironment(name) {
  const { stdout } = await promisify(execFile)('bash', [SCRIPT, name]);
  return stdout.trim();
}
