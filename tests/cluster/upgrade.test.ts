import { readdir, readFile, rm } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { Kysely } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { BUCKET, LOGIN } from '../../scripts/services/settings.mjs';
import { migrateSchema } from '../../src/registry/migrate.ts';
import { registryBackend } from '../../src/registry/open.ts';
import { loadSettings } from '../../src/settings/settings.ts';
import { freshInstall } from '../support/backend.ts';
import { expectWholeHistory, KEEP_ALL, migrateUntil, unpackFormat1, withSqlite } from '../support/format-1.ts';
import { startCistern } from '../support/server.ts';

const TABLES = 'meta tenants datasets versions data_files lineage receipts audit iceberg_tables'.split(' ');

/** An install of format 1 with the fixture's rows and files. */
async function format1On(server) {
  const [root, env] = [await unpackFormat1('format-1-history'), await freshInstall(server)];
  onTestFinished(() => rm(root, { recursive: true, force: true }));
  const backend = await registryBackend(loadSettings({}, env), '');
  const db = new Kysely({ dialect: backend.dialect });
  await migrateSchema(db, backend, 1);
  await db.deleteFrom('meta').execute();
  await withSqlite(join(root, 'data', 'registry.sqlite'), async (source) => {
    for (const table of TABLES) {
      for (const row of await source.selectFrom(table).selectAll().execute())
        await db.insertInto(table).values(row).execute();
    }
  });
  await db.destroy();

  const credentials = { accessKeyId: LOGIN.user, secretAccessKey: LOGIN.password };
  const s3 = new S3Client({
    endpoint: env.CISTERN_S3_ENDPOINT,
    region: env.AWS_REGION,
    forcePathStyle: true,
    credentials,
  });
  const [store, prefix] = [join(root, 'data', 'store'), new URL(env.CISTERN_STORE_URL).pathname.slice(1)];
  for (const entry of await readdir(store, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (!entry.isFile()) continue;
    await s3.send(
      new PutObjectCommand({ Bucket: BUCKET, Key: `${prefix}/${relative(store, path)}`, Body: await readFile(path) }),
    );
  }
  s3.destroy();
  return env;
}

test.each(['postgres', 'mysql'])(
  'format 1 on %s opens whole, after kills and by two replicas at once',
  async (server) => {
    const env = await format1On(server);
    // PostgreSQL rolls each attempt back. MySQL keeps every change of a table, so there each kill finds more done.
    for (const writes of [3, 6, 9, 12, 15, 18, 21]) {
      if (migrateUntil(writes, { url: env.CISTERN_REGISTRY_URL })) break;
    }
    const replicas = await Promise.all([1, 2].map(() => startCistern({ ...env, ...KEEP_ALL })));
    onTestFinished(() => Promise.all(replicas.map((replica) => replica.close())));
    await expectWholeHistory(await replicas[0].agent('default'));
    expect(await (await replicas[1].agent('default')).rows('FROM total')).toEqual([[6]]);
  },
);
