import { runCommand } from './server.ts';

/** Runs `cistern doctor`. Gives its exit status, all that it printed, its checks by name, and those that failed. */
export async function doctor(env) {
  const { status, stdout, stderr } = await runCommand(env, ['doctor', '--json']);
  const { checks } = JSON.parse(stdout);
  return {
    status,
    output: stdout + stderr,
    checks: Object.fromEntries(checks.map((check) => [check.name, check])),
    failed: checks.filter((check) => check.status === 'failed').map(({ name }) => name),
  };
}
