export function csv(data) {
  return { kind: 'inline', format: 'csv', data };
}

/** A dataset's columns, as `name type`. */
export function columnsOf({ schema }) {
  return schema.map(({ name, type }) => `${name} ${type}`);
}

/** The names on the first page of `list_memory`, sorted. */
export async function listNames(agent, args = {}) {
  return (await agent.call('list_memory', args)).datasets.map(({ name }) => name).sort();
}

export async function readResource(agent, name, tenant = agent.tenant) {
  const { contents } = await agent.client.readResource({ uri: `cistern://${encodeURIComponent(tenant)}/${name}` });
  return JSON.parse(contents[0].text);
}

export function upTo(count) {
  return Array.from({ length: count }, (_, index) => index + 1);
}
