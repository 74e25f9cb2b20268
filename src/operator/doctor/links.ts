import { codeOf, messageOf } from '../../common/errors.ts';
import { type Check, type Examination, type Finding, failed, ok } from './check.ts';
import { newProbe, peekStore, storeRemedy } from './store.ts';

const LINK_SECONDS = 60;
const PATIENCE_MS = 15_000;

export const linksCheck: Check = {
  name: 'links',
  applies: ({ storeUrl }) => storeUrl !== undefined,
  needs: ['store'],
  run: (examination) =>
    tryLinks({ ...examination, settings: { ...examination.settings, s3PublicEndpoint: undefined } }, 'S3 endpoint'),
  remedy: storeRemedy,
};

export const publicLinksCheck: Check = {
  name: 'public links',
  applies: ({ storeUrl, s3PublicEndpoint }) => storeUrl !== undefined && s3PublicEndpoint !== undefined,
  needs: ['links'],
  run: (examination) =>
    tryLinks(examination, 'public endpoint').catch((error: unknown): Finding => {
      // This is how `fetch` fails. From inside a container, the callers' address often leads nowhere.
      if (!(error instanceof TypeError || error instanceof DOMException)) throw error;
      return {
        status: 'warning',
        message: `This machine cannot reach the public endpoint: ${codeOf(error.cause) ?? messageOf(error.cause ?? error)}.`,
        hint: 'That is fine if callers can. If not, correct CISTERN_S3_PUBLIC_ENDPOINT.',
      };
    }),
  remedy: storeRemedy,
};

/** Uses the links as a caller would, with no credentials. A link is itself a secret, so none is reported. */
async function tryLinks(examination: Examination, place: string): Promise<Finding> {
  const store = await peekStore(examination);
  if (!store) throw new Error('There is no store.');
  const { key, bytes } = newProbe(store, examination);
  const signal = AbortSignal.any([examination.signal, AbortSignal.timeout(PATIENCE_MS)]);
  const requests = [
    { method: 'PUT', url: await store.uploadUrl(key, LINK_SECONDS), body: new Uint8Array(bytes) },
    { method: 'GET', url: await store.downloadUrl(key, LINK_SECONDS) },
  ];
  let answer = '';
  for (const { url, ...request } of requests) {
    const response = await fetch(url, { ...request, signal, redirect: 'manual' });
    answer = await response.text();
    if (response.ok) continue;
    const status = [response.status, /<Code>(\w+)</.exec(answer)?.[1]].filter(Boolean).join(' ');
    return failed(
      `The ${place} answers a presigned ${request.method} with ${status}.`,
      "Set AWS_REGION to the bucket's region. A proxy in front of S3 must pass on the Host header and the path unchanged.",
    );
  }
  if (answer === String(bytes) && (await store.get(key))?.equals(bytes)) {
    return ok(`A presigned PUT and GET work at the ${place}.`);
  }
  return failed(`The ${place} does not lead to the store.`, 'Correct CISTERN_S3_PUBLIC_ENDPOINT.');
}
