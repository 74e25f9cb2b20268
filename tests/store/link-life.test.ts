import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { S3Store } from '../../src/store/s3/store.ts';
import { temporaryFolder } from '../support/workspace.ts';

/** A store whose credentials come from a file, as a role's come from outside. Signing asks no server. */
async function storeWithRole() {
  const folder = await temporaryFolder();
  const [config, issued] = [join(folder, 'config'), join(folder, 'issued.json')];
  await writeFile(config, `[default]\nregion = us-east-1\ncredential_process = cat ${issued}\n`);
  for (const name of Object.keys(process.env)) if (name.startsWith('AWS_')) vi.stubEnv(name, undefined);
  vi.stubEnv('AWS_CONFIG_FILE', config);
  vi.stubEnv('AWS_SHARED_CREDENTIALS_FILE', join(folder, 'none'));
  vi.stubEnv('AWS_EC2_METADATA_DISABLED', 'true');
  const store = new S3Store({
    url: 's3://bucket/a',
    endpoint: 'http://127.0.0.1:9',
    cacheFolder: folder,
    cacheBytes: 1,
    mediaTypeOf: () => '',
  });
  onTestFinished(() => {
    store.close();
    vi.unstubAllEnvs();
  });
  const issue = (key, minutes?) => {
    const Expiration = minutes && new Date(Date.now() + minutes * 60_000);
    return writeFile(
      issued,
      JSON.stringify({ Version: 1, AccessKeyId: key, SecretAccessKey: 's', SessionToken: 't', Expiration }),
    );
  };
  return { store, issue };
}

test('with keys that do not expire, a link lasts as long as was asked', async () => {
  const { store, issue } = await storeWithRole();
  await issue('LASTING');
  expect(await store.linkLife(3600)).toBe(3600);
});

test("a link lasts no longer than a role's credentials, which are renewed early for it", async () => {
  const { store, issue } = await storeWithRole();
  await issue('FIRST', 20);
  expect(await store.linkLife(600)).toBe(600);
  await issue('SECOND', 50);
  const life = await store.linkLife(3600);
  expect(life).toBeGreaterThan(20 * 60);
  expect(life).toBeLessThanOrEqual(50 * 60);
  expect(await store.downloadUrl('tenants/a/exports/e/rows.csv', life)).toContain('SECOND');
});
