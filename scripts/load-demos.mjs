// Loads the data of the three demo investigations into a tenant of a running server, for LibreChat's presets.
import { seed } from '../dist/src/cli/demo/investigations/investigate.js';
import { SCENARIOS } from '../dist/src/cli/demo/investigations/scenarios.js';

const [url, tenant] = process.argv.slice(2);
if (!tenant) {
  console.error('Usage: CISTERN_PROXY_SECRET=… node scripts/load-demos.mjs <server URL> <tenant>');
  process.exit(2);
}
const headers = {
  'content-type': 'application/json',
  'x-cistern-tenant': tenant,
  'x-cistern-proxy-secret': process.env.CISTERN_PROXY_SECRET ?? '',
};

async function call(tool, args) {
  // So that it can run again, once the events have grown old.
  const body = JSON.stringify(tool === 'remember_dataset' ? { ...args, mode: 'replace' } : args);
  const response = await fetch(new URL(`/api/tools/${tool}`, url), { method: 'POST', headers, body });
  if (response.ok) return response.json();
  console.error(`${tool} failed with ${response.status}: ${await response.text()}`);
  process.exit(1);
}

for (const scenario of Object.values(SCENARIOS)) {
  console.log(scenario.domain);
  await seed({ call }, scenario);
}
