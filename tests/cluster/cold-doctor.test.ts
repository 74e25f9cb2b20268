import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createServer } from 'node:tls';
import { ListObjectsV2Command } from '@aws-sdk/client-s3';
import { expect, onTestFinished, test } from 'vitest';
import { s3Client } from '../../scripts/services/s3.mjs';
import { BUCKET, clickhouseUrl, LOGIN } from '../../scripts/services/settings.mjs';
import { newFolder } from '../cli/processes.ts';
import { freshInstall, stack } from '../support/backend.ts';
import { doctor } from '../support/doctor.ts';
import { environment, startCistern } from '../support/server.ts';
import { runsAll } from '../support/usual.ts';

const CERTIFICATE = join(stack.folder, 'trino', 'certificate.pem');

const examine = async (settings) => doctor(environment(await newFolder(), settings));
const withCold = async () => ({ ...(await freshInstall('postgres')), CISTERN_COLD_AFTER_DAYS: '30' });

/** MinIO behind TLS, with the certificate that the stack made for loopback. */
async function secureEndpoint() {
  const pem = await readFile(join(stack.folder, 'trino', 'etc', 'tls.pem'));
  const server = createServer({ key: pem, cert: pem }, (client) => {
    const store = connect(stack.ports.minio, '127.0.0.1').on('error', () => client.destroy());
    client.on('error', () => store.destroy());
    client.pipe(store).pipe(client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `https://127.0.0.1:${server.address().port}`;
}

test('a store that Node trusts and embedded ClickHouse does not is named, and stops no server', async () => {
  const settings = { ...(await withCold()), CISTERN_S3_ENDPOINT: await secureEndpoint() };
  const untrusted = { ...settings, NODE_EXTRA_CA_CERTS: CERTIFICATE };
  const server = await startCistern(untrusted);
  onTestFinished(() => server.close());
  const agent = await server.agent();
  await agent.call('load_tier', {
    domain: 'd',
    into: 'records',
    rows: [{ id: 'old', body: 'pump', ts: '2001-02-03' }],
  });
  expect(await doctor(server.env)).toMatchObject({
    failed: ['cold'],
    checks: {
      cold: { message: expect.stringContaining('certificate'), hint: expect.stringContaining('SSL_CERT_FILE') },
    },
  });
  await server.restart();
  expect(await agent.call('semantic_search', { domain: 'd', query: 'pump' })).toMatchObject({
    rows_preview: [{ id: 'old' }],
  });
  const trusted = await doctor({ ...server.env, SSL_CERT_FILE: CERTIFICATE });
  expect(trusted.checks.cold).toMatchObject({ status: 'ok' });
});

test.runIf(runsAll)('embedded COLD takes credentials from a profile, and its check leaves nothing', async () => {
  const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, ...settings } = await withCold();
  const file = join(await newFolder(), 'credentials');
  const withSecret = async (secret) => {
    await writeFile(file, `[default]\naws_access_key_id = ${LOGIN.user}\naws_secret_access_key = ${secret}\n`);
    return (await examine({ ...settings, AWS_SHARED_CREDENTIALS_FILE: file })).checks.cold;
  };
  expect(await withSecret(LOGIN.password)).toMatchObject({ status: 'ok' });
  const list = new ListObjectsV2Command({ Bucket: BUCKET, Prefix: settings.CISTERN_STORE_URL.split('/').at(-1) });
  expect((await s3Client(stack.ports.minio).send(list)).Contents ?? []).toEqual([]);
  expect(await withSecret('wrong')).toMatchObject({ status: 'failed', hint: expect.stringContaining('credentials') });
});

test("a ClickHouse server's COLD is tried through the shipped file", async () => {
  const CISTERN_CLICKHOUSE_URL = clickhouseUrl(stack.ports, 'default');
  expect((await examine({ ...(await withCold()), CISTERN_CLICKHOUSE_URL })).checks.cold).toMatchObject({
    status: 'ok',
  });
});
