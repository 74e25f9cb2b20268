import { randomUUID } from 'node:crypto';
import { connectAgent } from './agent.ts';
import { ask, headersFor } from './deployment.ts';

const HAS_UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/;

/** What `startCistern` gives, as far as a live deployment allows. Closing it empties the tenants that it made. */
export function joinDeployment(deployment, settings) {
  const needed = Object.keys(settings).filter((name) => name.startsWith('CISTERN_'));
  if (needed.length > 0) throw new Error(`This file sets ${needed}, so list it in vitest.contract.config.ts.`);
  const agents = [];
  const calls = new Map();
  return {
    url: deployment.url,
    privatePath: '/tenants/',
    async agent(tenant = deployment.onlyTenant ?? `contract-${randomUUID()}`) {
      if (!deployment.onlyTenant) {
        if (!HAS_UUID.test(tenant)) throw new Error(`The tenant "${tenant}" may be someone's. Put a UUID in its name.`);
        calls.set(tenant, calls.get(tenant) ?? []);
      }
      const onCall = (tool, { name, domain }) => calls.get(tenant)?.push({ tool, name, domain });
      const agent = await connectAgent(deployment.url, tenant, { headers: headersFor(deployment, tenant), onCall });
      agents.push(agent);
      return agent;
    },
    async close() {
      await Promise.allSettled(agents.map(({ client }) => client.close()));
      for (const [tenant, made] of calls) await empty(deployment, tenant, made);
    },
  };
}

async function empty(deployment, tenant, calls) {
  async function call(tool, args) {
    const reply = await ask(deployment, tenant, tool, args);
    // Tests also forget names that do not exist, or cannot.
    if ([undefined, 'not_found', 'invalid_argument'].includes(reply.code)) return reply;
    throw new Error(`The tenant "${tenant}" was not emptied. ${reply.message}`);
  }
  // No list shows a forgotten dataset.
  const names = new Set(calls.filter(({ tool }) => tool === 'forget_dataset').map(({ name }) => name));
  for (let page = { next_cursor: undefined }; page.next_cursor !== null; ) {
    page = await call('list_memory', { cursor: page.next_cursor });
    for (const { name, source } of page.datasets) if (source !== 'tier') names.add(name);
  }
  for (const name of names) await call('forget_dataset', { name, purge: true });
  for (const domain of new Set(calls.flatMap((made) => made.domain ?? []))) await call('forget_memory', { domain });
}
