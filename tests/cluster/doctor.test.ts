import { once } from 'node:events';
import { createServer } from 'node:net';
import { ListObjectsV2Command } from '@aws-sdk/client-s3';
import { expect, onTestFinished, test } from 'vitest';
import { s3Client } from '../../scripts/services/s3.mjs';
import { BUCKET, clickhouseUrl, LOGIN } from '../../scripts/services/settings.mjs';
import { newFolder } from '../cli/processes.ts';
import { freshInstall, stack } from '../support/backend.ts';
import { doctor } from '../support/doctor.ts';
import { environment, startCistern } from '../support/server.ts';
import { usual } from '../support/usual.ts';

const WRONG = 'a-wrong-secret';

async function examine(settings) {
  const report = await doctor(environment(await newFolder(), settings));
  for (const secret of [LOGIN.password, WRONG, 'X-Amz-Signature']) expect(report.output).not.toContain(secret);
  return report;
}

async function closedPort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

const hinting = (words) => ({ status: 'failed', hint: expect.stringContaining(words) });

test.each(
  usual([
    ['mysql', 'seaweedfs'],
    ['postgres', 'minio'],
  ]),
)('%s and %s pass, empty and in use, and are left as they were', async (registry, s3Server) => {
  const settings = await freshInstall(registry, s3Server);
  const empty = await examine({ ...settings, CISTERN_S3_PUBLIC_ENDPOINT: settings.CISTERN_S3_ENDPOINT });
  expect(empty).toMatchObject({ status: 0, checks: { links: { status: 'ok' }, 'public links': { status: 'ok' } } });
  const list = new ListObjectsV2Command({ Bucket: BUCKET, Prefix: settings.CISTERN_STORE_URL.split('/').at(-1) });
  expect((await s3Client(stack.ports[s3Server]).send(list)).Contents ?? []).toEqual([]);
  expect((await examine(settings)).checks.registry.message).toContain('is empty');

  const server = await startCistern(settings);
  onTestFinished(() => server.close());
  await (await server.agent()).remember('t', [{ n: 1 }]);
  expect((await examine(settings)).checks.marker.message).toContain('belongs to this registry');
  const elsewhere = { ...settings, CISTERN_STORE_URL: `${settings.CISTERN_STORE_URL}-other` };
  expect(await examine(elsewhere)).toMatchObject({ status: 1, failed: ['marker'] });
});

test.each(usual(['postgres', 'mysql']))('wrong passwords for %s and S3 are both named', async (registry) => {
  const settings = await freshInstall(registry);
  const CISTERN_REGISTRY_URL = settings.CISTERN_REGISTRY_URL.replace(LOGIN.password, WRONG);
  expect(await examine({ ...settings, CISTERN_REGISTRY_URL, AWS_SECRET_ACCESS_KEY: WRONG })).toMatchObject({
    status: 1,
    checks: { registry: hinting('password'), store: hinting('AWS_SECRET_ACCESS_KEY'), links: { status: 'skipped' } },
  });
});

test.each(usual(['postgres', 'mysql']))(
  'a missing database on %s and a missing bucket are both named',
  async (registry) => {
    const settings = await freshInstall(registry);
    const CISTERN_REGISTRY_URL = settings.CISTERN_REGISTRY_URL.replace('/test_', '/missing_');
    expect(await examine({ ...settings, CISTERN_REGISTRY_URL, CISTERN_STORE_URL: 's3://missing/lake' })).toMatchObject({
      status: 1,
      checks: { registry: hinting('the database'), store: hinting('Create the bucket') },
    });
  },
);

test.each(usual(['postgres', 'mysql']))('closed ports for %s and S3 are both named', async (registry) => {
  const [settings, port] = [await freshInstall(registry), await closedPort()];
  for (const name of ['CISTERN_REGISTRY_URL', 'CISTERN_S3_ENDPOINT']) {
    settings[name] = settings[name].replace(/(127\.0\.0\.1):\d+/, `$1:${port}`);
  }
  const { status, checks } = await examine(settings);
  expect(status).toBe(1);
  expect(checks).toMatchObject({ registry: hinting('the port'), store: hinting('CISTERN_S3_ENDPOINT') });
  for (const { message } of [checks.registry, checks.store]) expect(message).toContain('ECONNREFUSED');
});

test('a public endpoint out of reach is a warning, and one that leads to another store is a failure', async () => {
  const settings = await freshInstall('postgres');
  const through = (port) => examine({ ...settings, CISTERN_S3_PUBLIC_ENDPOINT: `http://127.0.0.1:${port}` });
  expect(await through(await closedPort())).toMatchObject({
    status: 0,
    checks: { 'public links': { status: 'warning' } },
  });
  expect(await through(stack.ports.seaweedfs)).toMatchObject({ status: 1, failed: ['public links'] });
});

test('ClickHouse passes with nothing created, and a wrong password or port is named', async () => {
  const url = clickhouseUrl(stack.ports, `${stack.run}_unused`);
  const check = async (address) => (await examine({ CISTERN_CLICKHOUSE_URL: address })).checks.clickhouse;
  expect(await check(url)).toMatchObject({ status: 'ok', message: expect.stringContaining('no tier tables') });
  expect(await check(url.replace(LOGIN.password, WRONG))).toMatchObject(hinting('the password'));
  expect(await check(clickhouseUrl({ clickhouse: await closedPort() }))).toMatchObject(hinting('Start ClickHouse'));
});
