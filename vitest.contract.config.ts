import { defineConfig } from 'vitest/config';
import { probeDeployment } from './tests/support/deployment.ts';

/** The files that start a server with settings of their own, and what is then not checked. */
const NEED_OWN_SERVER = {
  cancel: 'cancelling a call',
  jobs: 'calls that become jobs',
  narrowed: 'narrowed callers',
  reference: 'reference tables',
  'storage-limit': 'the storage limit',
  uploads: 'uploads in parts',
};

function planFor({ onlyTenant, hasTiers }) {
  if (onlyTenant) {
    const note = `Only one-tenant.test.ts runs, because every call is of the tenant "${onlyTenant}". The other files need new tenants.`;
    return { files: 'one-tenant', leftOut: [], notes: [note] };
  }
  const unchecked = [...Object.values(NEED_OWN_SERVER), 'restarts'].join(', ');
  return {
    files: '*',
    leftOut: [...Object.keys(NEED_OWN_SERVER), ...(hasTiers ? [] : ['tier-catalog'])],
    notes: [
      `Not checked, because the tests would have to control the server: ${unchecked}.`,
      ...(hasTiers ? [] : ['Not checked, because their toolset is off: the tiers.']),
    ],
  };
}

const deployment = process.env.CISTERN_TEST_URL ? await probeDeployment(process.env) : undefined;
const { files, leftOut, notes } = deployment ? planFor(deployment) : { files: '*', leftOut: [], notes: [] };
for (const note of notes) console.log(note);

export default defineConfig({
  test: {
    // These only catch a hang: no test asserts on speed.
    testTimeout: 240_000,
    hookTimeout: 600_000,
    // A live deployment has other callers.
    maxWorkers: deployment ? 1 : 3,
    include: [`tests/contract/${files}.test.ts`],
    exclude: leftOut.map((name) => `tests/contract/${name}.test.ts`),
    provide: { deployment },
  },
});
