import { join } from 'node:path';
import { GetObjectCommand, paginateListObjectsV2 } from '@aws-sdk/client-s3';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { s3Client } from '../../scripts/services/s3.mjs';
import { BUCKET, clickhouseUrl, trinoSettings } from '../../scripts/services/settings.mjs';
import { registryBackend } from '../../src/registry/open.ts';
import { Registry } from '../../src/registry/registry.ts';
import { freshInstall, stack } from '../support/backend.ts';
import { erasureSuite } from '../support/erasure-suite.ts';
import { startCistern } from '../support/server.ts';
import { filesIn } from '../support/traces.ts';
import { usual } from '../support/usual.ts';

const s3 = s3Client(stack.ports.minio);

const INSTALLS = {
  'Trino and PostgreSQL': async () => trinoSettings(stack.ports),
  'DuckDB and MySQL': async () => {
    const install = await freshInstall('mysql');
    return { ...install, CISTERN_CLICKHOUSE_URL: clickhouseUrl(stack.ports, prefixOf(install)) };
  },
};

const prefixOf = (install) => new URL(install.CISTERN_STORE_URL).pathname.slice(1);

async function objectsIn(Prefix) {
  const objects = [];
  for await (const { Contents = [] } of paginateListObjectsV2({ client: s3 }, { Bucket: BUCKET, Prefix })) {
    for (const { Key } of Contents) {
      const { Body } = await s3.send(new GetObjectCommand({ Bucket: BUCKET, Key }));
      objects.push([Key, Buffer.from(await Body.transformToByteArray())]);
    }
  }
  return objects;
}

/** The rows of every table. The database's own log is beyond an erasure. */
async function rowsIn({ db }) {
  const tables = await db.introspection.getTables();
  return Promise.all(
    tables.map(async ({ name }) => [
      name,
      Buffer.from(JSON.stringify(await db.selectFrom(name).selectAll().execute())),
    ]),
  );
}

describe.each(usual(Object.keys(INSTALLS)))('on %s, through another replica', (name) => {
  const cluster = { replicas: [] };
  beforeAll(async () => {
    cluster.install = await INSTALLS[name]();
    for (const _ of [1, 2]) cluster.replicas.push(await startCistern(cluster.install));
    const settings = { registryUrl: cluster.install.CISTERN_REGISTRY_URL, registryTimeoutSeconds: 60 };
    cluster.registry = await Registry.open(await registryBackend(settings, ''));
  });
  afterAll(() => Promise.all([cluster.registry, ...cluster.replicas].map((part) => part?.close())));

  async function agents() {
    const user = await cluster.replicas[0].agent();
    return [user, await cluster.replicas[1].agent(user.tenant)];
  }

  test('appends that race with keep_current lose no row', async () => {
    const [user, eraser] = await agents();
    await user.remember('t', [{ n: 0 }]);
    const appends = Array.from({ length: 20 }, (_, n) => user.remember('t', [{ n: n + 1 }], { mode: 'append' }));
    for (const _ of [1, 2, 3]) await eraser.call('forget_dataset', { name: 't', purge: true, keep_current: true });
    await Promise.all(appends);
    for (const agent of [user, eraser]) expect(await agent.rows('select count(*), sum(n) from t')).toEqual([[21, 210]]);
  });

  erasureSuite({
    agents,
    async files(tenant) {
      const { install, registry, replicas } = cluster;
      const { id } = await registry.tenant(tenant);
      const folders = [join(stack.folder, 'clickhouse'), ...replicas.map(({ dataDir }) => dataDir)];
      return [
        ...(await objectsIn(`${prefixOf(install)}/tenants/${id}/`)),
        ...(await rowsIn(registry)),
        ...(await Promise.all(folders.map(filesIn))).flat(),
        ...replicas.map(({ log }) => ['the log', Buffer.from(log())]),
      ];
    },
  });
});
