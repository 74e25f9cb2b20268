import { randomBytes } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { startEmbedder } from '../support/embedder.ts';
import { useCistern } from '../support/server.ts';

// Vectors are stored with their user and domain, so one that was left behind would be found.
const endpoint = await startEmbedder((texts) => texts.map(() => [1, 2, 3]));
const server = useCistern({ CISTERN_EMBEDDING_MODEL: 'ollama:scripted', CISTERN_EMBEDDING_URL: endpoint.url });
afterAll(endpoint.close);

/** Random text does not compress, so it stands in ClickHouse's files as it is. */
const secret = () => randomBytes(18).toString('base64url');

async function onDisk(texts, folder = server.dataDir) {
  const names = await readdir(folder, { recursive: true }).catch((error) =>
    error.code === 'ENOENT' ? undefined : Promise.reject(error),
  );
  // A merge removed a folder during the listing.
  if (!names) return onDisk(texts, folder);
  const files = await Promise.all(names.map((name) => readFile(join(folder, name)).catch(() => '')));
  return texts.filter((text) => files.some((bytes) => bytes.includes(text)));
}

test('what is forgotten has left the data folder when the reply comes', async () => {
  const agent = await server.agent();
  const write = (tool, args) => agent.call(tool, { ...args, idempotency_key: secret() });
  const ofDomain = Array.from({ length: 5 }, secret);
  const ofUser = Array.from({ length: 3 }, secret);
  const [domain, message, body, entity, dst] = ofDomain;
  const [user_id, said, fact] = ofUser;
  const kept = secret();
  await write('load_tier', { domain, into: 'events', rows: [{ message }] });
  await write('load_tier', { domain, into: 'records', rows: [{ id: 'r', body }] });
  await write('load_tier', { domain, into: 'entities', rows: [{ id: entity }] });
  await write('load_tier', { domain, into: 'edges', rows: [{ src: entity, dst }] });
  await write('create_case', { domain, title: 'Case' });
  const chat = { user_id, session_id: 's', messages: [{ role: 'user', content: said }], idempotency_key: 'chat' };
  await agent.call('add_messages', chat);
  await write('add_memory', { user_id, content: fact });
  await write('add_memory', { user_id: 'another', content: kept });
  expect(endpoint.requests.flatMap(({ input }) => input).join()).toContain(fact);
  expect(await onDisk([...ofDomain, ...ofUser])).toEqual([...ofDomain, ...ofUser]);

  expect((await agent.call('forget_memory', { user_id })).erased).toMatchObject({ messages: 1, records: 2, events: 0 });
  // The audit keeps the names of users and domains, and nothing that they held.
  const tiers = join(server.dataDir, 'tiers');
  expect(await onDisk([user_id, domain], tiers)).toEqual([domain]);
  expect(await onDisk([said, fact, message])).toEqual([message]);
  const { erased } = await agent.call('forget_memory', { domain });
  expect(erased).toEqual({ events: 1, cases: 2, messages: 0, records: 1, entities: 1, edges: 1 });
  expect(await onDisk([domain], tiers)).toEqual([]);
  expect(await onDisk([message, body, entity, dst, kept])).toEqual([kept]);

  // A late retry does not bring the rows back.
  await agent.call('add_messages', chat);
  expect((await agent.call('list_session_messages', { session_id: 's' })).row_count).toBe(0);
});
