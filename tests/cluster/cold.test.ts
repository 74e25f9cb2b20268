import { GetObjectCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import { expect, onTestFinished, test } from 'vitest';
import { s3Client } from '../../scripts/services/s3.mjs';
import { BUCKET, clickhouseUrl, LAKE } from '../../scripts/services/settings.mjs';
import { freshInstall, stack } from '../support/backend.ts';
import { startCistern } from '../support/server.ts';
import { usual } from '../support/usual.ts';

const PATIENCE = { timeout: 90_000, interval: 500 };
const s3 = s3Client(stack.ports.minio);

/** Whether any object holds `word`. Compression leaves a short text without repeats as it is. */
async function holds(prefix, word) {
  const { Contents = [] } = await s3.send(new ListObjectsV2Command({ Bucket: BUCKET, Prefix: `${prefix}/cold/` }));
  for (const { Key } of Contents) {
    const object = await s3.send(new GetObjectCommand({ Bucket: BUCKET, Key }));
    if ((await object.Body.transformToString('latin1')).includes(word)) return true;
  }
  return false;
}

test.each(usual(['served', 'embedded']))(
  'old records of %s ClickHouse move to S3, and are found, replaced and erased there',
  async (kind) => {
    const install = await freshInstall('postgres');
    const name = new URL(install.CISTERN_STORE_URL).pathname.slice(1);
    // The front has one place for COLD.
    const prefix = kind === 'served' ? LAKE : name;
    const served = kind === 'served' && { CISTERN_CLICKHOUSE_URL: clickhouseUrl(stack.ports, name) };
    const server = await startCistern({ ...install, ...served, CISTERN_COLD_AFTER_DAYS: '30' });
    onTestFinished(() => server.close());
    const agent = await server.agent();
    const load = (rows) => agent.call('load_tier', { domain: 'd', into: 'records', rows });
    const found = async (args = {}) =>
      (await agent.call('semantic_search', { domain: 'd', query: 'pump', ...args })).rows_preview
        .map(({ id, body }) => `${id}: ${body}`)
        .sort();

    await load([
      { id: 'old', body: 'pump glacier', ts: '2001-02-03T04:05:06Z' },
      { id: 'revised', body: 'pump draft', ts: '1960-01-01T00:00:00Z' },
      { id: 'new', body: 'pump volcano' },
    ]);
    await expect.poll(() => holds(prefix, 'glacier'), PATIENCE).toBe(true);
    expect(await holds(prefix, 'volcano')).toBe(false);

    await load([{ id: 'revised', body: 'pump final' }]);
    await server.restart({ settings: { CISTERN_COLD_AFTER_DAYS: '' } });
    expect(await found()).toEqual(['new: pump volcano', 'old: pump glacier', 'revised: pump final']);
    expect(await found({ filter: "ts < '2010-01-01'" })).toEqual(['old: pump glacier']);

    for (const id of ['old', 'revised']) await agent.call('forget_memory', { domain: 'd', id });
    expect(await found()).toEqual(['new: pump volcano']);
    await expect.poll(async () => (await holds(prefix, 'glacier')) || holds(prefix, 'draft'), PATIENCE).toBe(false);
  },
);
