import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import pMap from 'p-map';
import { type Call, onAbort } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { sha256 } from '../../common/ids.ts';
import { shorten } from '../../common/text.ts';
import type { Bucket } from '../../store/s3/bucket.ts';
import { asFolder, parseS3Uri, type S3Location } from '../../store/s3/location.ts';
import type { StoredObject } from '../../store/store.ts';
import type { SourceArgument } from '../argument.ts';
import { only } from '../argument.ts';
import type { SourceContext } from '../context.ts';
import type { Source } from '../source.ts';
import { checkUploadSize } from '../upload/uploads.ts';
import { SourcePolicy } from './policy.ts';

const MAX_FILES = 10_000;
const PARALLEL_DOWNLOADS = 4;

/** What Hadoop, Spark and their kin leave beside the data, such as `_SUCCESS` and `.part-0.crc`. */
const MARKER = /(^|\/)[_.]|_\$folder\$$/;
/** Such a table's folder also holds rows that were deleted or replaced. */
const TABLE_LOG = /(^|\/)(_delta_log|\.hoodie)\/|\.metadata\.json$/;

interface Listing {
  objects: StoredObject[];
  warnings: string[];
}

/** A Parquet file, or those below a prefix in the order of their keys. */
export async function s3Source(context: SourceContext, argument: SourceArgument, call: Call): Promise<Source> {
  const { settings } = context;
  const uri = only(argument, 'uri');
  const policy = new SourcePolicy(settings.s3Sources, settings.storeUrl);
  const location = parseS3Uri(uri);
  if (!location || !policy.allows(location)) throw notAllowed(uri, settings.s3Sources);
  const bucket = await openBucket(location.bucket, settings.s3Endpoint, call);
  const isFile = location.key !== asFolder(location.key) && (await bucket.size(location.key)) !== undefined;
  const listPrefix = (): Promise<Listing> =>
    selectFiles(bucket, { ...location, key: asFolder(location.key) }, policy, call);
  return {
    origin: { kind: 's3_parquet', uri },
    async list() {
      if (isFile) return { parts: [location.key], warnings: [] };
      const { objects, warnings } = await listPrefix();
      if (objects.length === 0) throw nothingAt(uri);
      return { parts: objects.map(({ key }) => key), warnings };
    },
    open: async (keys) => ({ format: 'detect', paths: await fetchParquet(context, bucket, location, keys, call) }),
    // One object is always read whole, but a prefix could be read half before a change and half after.
    fingerprint: isFile ? undefined : async () => sha256(JSON.stringify((await listPrefix()).objects)),
  };
}

/** They may change, so none is cached. */
async function fetchParquet(
  { settings, workers }: SourceContext,
  bucket: Bucket,
  location: S3Location,
  keys: string[],
  call: Call,
): Promise<string[]> {
  const folder = await workers.stagingFolder(call);
  // One file's failure ends the call, and with it the other downloads.
  const stop = new AbortController();
  call.defer(onAbort(call.signal, () => stop.abort(call.signal.reason)));
  call.defer(() => stop.abort());
  let totalBytes = 0;
  const admit = (sizeBytes: number): void => {
    totalBytes += sizeBytes;
    checkUploadSize(settings, totalBytes);
  };
  const download = async (key: string, index: number): Promise<string> => {
    const path = await bucket.download(key, { path: join(folder, String(index)), admit, signal: stop.signal });
    if (path === undefined) throw nothingAt(`s3://${location.bucket}/${key}`);
    if ((await text(createReadStream(path, { end: 3 }))) === 'PAR1') return path;
    throw new CisternError('bad_data', `"${key}" is not a Parquet file.`, 'Name a file or a prefix of Parquet only.');
  };
  return pMap(keys, download, { concurrency: PARALLEL_DOWNLOADS });
}

async function openBucket(name: string, endpoint: string | undefined, call: Call): Promise<Bucket> {
  const [{ Bucket }, { createClient }] = await Promise.all([
    import('../../store/s3/bucket.ts'),
    import('../../store/s3/client.ts'),
  ]);
  const client = createClient(endpoint);
  call.defer(() => client.destroy());
  return new Bucket(client, name);
}

async function selectFiles(bucket: Bucket, prefix: S3Location, policy: SourcePolicy, call: Call): Promise<Listing> {
  const objects: StoredObject[] = [];
  const skipped: string[] = [];
  for await (const object of bucket.list(prefix.key, call.signal)) {
    const { key } = object;
    if (policy.isOwn({ ...prefix, key })) continue;
    const name = key.slice(prefix.key.length);
    if (TABLE_LOG.test(name)) throw cannotLoad('holds a Delta, Hudi or Iceberg table, whose files include old rows');
    if (!policy.allows({ ...prefix, key })) throw cannotLoad(`holds "${name}", which is no plain path`);
    if (MARKER.test(name)) skipped.push(name);
    else objects.push(object);
    if (objects.length > MAX_FILES) {
      const hint = 'Load narrower prefixes, and append them.';
      throw new CisternError('limit_exceeded', `The prefix holds more than ${MAX_FILES} files.`, hint);
    }
  }
  objects.sort((a, b) => (a.key < b.key ? -1 : 1));
  const names = objects.map(({ key }) => key.slice(prefix.key.length));
  return { objects, warnings: describeOmissions(names, skipped) };
}

function describeOmissions(names: string[], skipped: string[]): string[] {
  const warnings: string[] = [];
  if (skipped.length > 0) warnings.push(`Marker and hidden files were skipped: ${shorten(skipped.join(', '), 200)}`);
  const partition = names.map((name) => /[^/]+=[^/]*(?=\/)/.exec(name)?.[0]).find(Boolean);
  if (partition) warnings.push(`Folder names such as "${shorten(partition, 60)}" were not read as columns.`);
  return warnings;
}

function notAllowed(uri: string, listed: string[]): CisternError {
  if (listed.length === 0) {
    const hint = 'Use start_large_upload, or ask the operator to list prefixes in CISTERN_S3_SOURCES.';
    return new CisternError('forbidden', 'This server loads no s3_parquet sources.', hint);
  }
  const hint = `Give a plain path, with no ".." or "//", below one of: ${listed.join(', ')}.`;
  return new CisternError('forbidden', `"${shorten(uri, 200)}" is not a location that this server loads from.`, hint);
}

function nothingAt(uri: string): CisternError {
  const hint = 'Check the path. A prefix is a whole folder name, and wildcards are not expanded.';
  return new CisternError('not_found', `There is no data file at "${shorten(uri, 200)}".`, hint);
}

function cannotLoad(problem: string): CisternError {
  return new CisternError('bad_data', `The prefix ${problem}.`, 'Name a file or a prefix of plain Parquet files.');
}
