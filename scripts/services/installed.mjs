import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** The folder that one of the install scripts prints. At first use, it installs the programs there. */
export function installed(script, ...args) {
  const path = fileURLToPath(new URL(`../${script}`, import.meta.url));
  return execFileSync('bash', [path, ...args], { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }).trim();
}
