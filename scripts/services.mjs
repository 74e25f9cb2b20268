// Usage: node scripts/services.mjs start|stop [service…]
// Runs Trino, two S3 servers, PostgreSQL, MySQL and a front over chdb, on loopback, in CISTERN_TEST_STACK.
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { trinoSettings } from './services/settings.mjs';
import { openStack, SERVICES } from './services/stack.mjs';

const [action, ...names] = process.argv.slice(2);
if (!['start', 'stop'].includes(action) || names.some((name) => !Object.hasOwn(SERVICES, name))) {
  console.error(`Usage: node scripts/services.mjs start|stop [${Object.keys(SERVICES).join('|')}]…`);
  process.exit(2);
}

const stack = await openStack(resolve(process.env.CISTERN_TEST_STACK ?? join(tmpdir(), 'cistern-stack')));
await stack[action](...names);
if (action === 'start') {
  const settings = { CISTERN_TEST_STACK: stack.folder, ...trinoSettings(stack.ports) };
  for (const [name, value] of Object.entries(settings)) console.log(`export ${name}='${value}'`);
}
