import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { newId } from '../../common/ids.ts';
import { folderLayout } from '../../folder/layout.ts';
import type { Settings } from '../../settings/settings.ts';
import { openStore } from '../../store/open.ts';
import type { Store } from '../../store/store.ts';
import { type Check, type Examination, failed, ok } from './check.ts';
import { scratchFolder } from './machine.ts';

const LINK_MAKING = { signLink: (): string => '', mediaTypeOf: (): string => 'application/octet-stream' };

/** By the names of the AWS SDK's errors. */
const REMEDIES: [names: RegExp, hint: string][] = [
  [/^CredentialsProviderError$/, 'Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or a profile or a role.'],
  [/^(InvalidAccessKeyId|SignatureDoesNotMatch)$/, 'Correct AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.'],
  [/^(ExpiredToken|InvalidToken)$/, 'Renew the AWS credentials.'],
  [/^NoSuchBucket$/, 'Create the bucket, or correct its name in CISTERN_STORE_URL.'],
  [/^AccessDenied$/, 'Allow these credentials to list the bucket, and to get, put and delete below the prefix.'],
  [/^RequestTimeTooSkewed$/, "Set this machine's clock."],
  [/^(AuthorizationHeaderMalformed|PermanentRedirect)$/, "Set AWS_REGION to the bucket's region."],
];

export const storeCheck: Check = {
  name: 'store',
  async run(examination) {
    const store = await peekStore(examination);
    if (!store) return ok('The store will be made in the data folder at the first start.');
    await store.check();
    const { key, bytes } = newProbe(store, examination);
    await store.put(key, bytes);
    const found = await store.get(key);
    await store.remove([key]);
    if (found?.equals(bytes) && (await store.size(key)) === undefined) {
      return ok(`${store.uri('')} stores, returns and removes an object.`);
    }
    return failed(
      `${store.uri('')} does not show a write or a removal at once.`,
      'Use a store that is strongly consistent, with no cache in front of it.',
    );
  },
  remedy: storeRemedy,
};

export function storeRemedy(cause: unknown, { storeUrl, dataDir }: Settings): string {
  if (!storeUrl) return `Let this user write to ${folderLayout(dataDir).store}, and check the disk's free space.`;
  return (
    REMEDIES.find(([names]) => cause instanceof Error && names.test(cause.name))?.[1] ??
    'Start the S3 server, or correct CISTERN_S3_ENDPOINT.'
  );
}

/** Opens the store without a server's working folders. Gives nothing for a folder store that is yet to be made. */
export async function peekStore({ settings, closers }: Examination): Promise<Store | undefined> {
  const folder = folderLayout(settings.dataDir);
  if (!settings.storeUrl && !existsSync(folder.store)) return undefined;
  const scratch = await scratchFolder(settings.storeUrl ? tmpdir() : settings.dataDir, closers);
  return openStore(settings, { ...folder, incoming: scratch, cache: scratch }, LINK_MAKING, closers);
}

/** An object to try the store with. It is removed when the check ends, however that ends. */
export function newProbe(store: Store, { closers }: Examination): { key: string; bytes: Buffer } {
  const key = `doctor-${newId()}`;
  closers.add(() => store.remove([key]));
  return { key, bytes: Buffer.from(key) };
}
