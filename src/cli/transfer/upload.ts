import { stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { z } from 'zod';
import type { ToolResult } from '../../client/http-gateway.ts';
import { CisternError, codeOf } from '../../common/errors.ts';
import type { UploadReply } from '../../sources/upload/uploads.ts';
import { ProgressBar } from '../output/progress.ts';
import { fileChanged, putBytes } from './link.ts';
import type { PlannedUpload } from './plan.ts';
import { type Client, retrying, withFreshLinks, write } from './retry.ts';

/** Sends one file and remembers it. `shared` holds further arguments for remember_dataset. */
export async function uploadFile(client: Client, upload: PlannedUpload, shared: object): Promise<ToolResult> {
  const { path, name, mode } = upload;
  const argumentsFor = (handle: string): object => ({
    ...shared,
    name,
    mode,
    source: { kind: 'upload_handle', handle },
  });
  await checkArguments(client, argumentsFor('none'));
  if (mode === undefined || mode === 'create') await checkNameIsFree(client, name);
  const handle = await withFreshLinks(() => sendFile(client, path));
  return write(client, 'remember_dataset', argumentsFor(handle)).catch((error: unknown) => {
    if (!(error instanceof CisternError)) throw error;
    throw new CisternError(error.code, `${path}: ${error.message}`, inFlags(error.hint));
  });
}

/** A slip should not cost a long transfer. The server's own schema says what it takes. */
async function checkArguments({ connection, stop }: Client, args: object): Promise<void> {
  const { tools } = await connection.describe(stop);
  const schema = tools.find((tool) => tool.name === 'remember_dataset')?.inputSchema;
  if (!schema) return;
  // The listing does not say that an unknown option is an error, or that a sheet may be given as a number.
  const closed = JSON.parse(JSON.stringify(schema), (_, part) =>
    part?.properties ? { ...part, additionalProperties: false } : part,
  );
  const given = JSON.parse(JSON.stringify(args), (name, value) => (name === 'sheet' ? String(value) : value));
  const { error } = z.fromJSONSchema(closed).safeParse(given);
  if (!error) return;
  const message = error.issues.map((issue) => [...issue.path, issue.message].join(': ')).join('. ');
  throw new CisternError('invalid_argument', message, '`cistern call remember_dataset --help` shows what is allowed.');
}

async function checkNameIsFree({ connection, stop }: Client, name: string): Promise<void> {
  try {
    await retrying(stop, () => connection.call('inspect_dataset', { name }, stop));
  } catch (error) {
    if (codeOf(error) === 'not_found') return;
    throw error;
  }
  const hint = 'Add --mode replace or --mode append, or choose another --name.';
  throw new CisternError('already_exists', `There is already a dataset "${name}".`, hint);
}

async function sendFile(client: Client, path: string): Promise<string> {
  const { size, mtimeMs } = await stat(path);
  const reply = (await write(client, 'start_large_upload', { name: basename(path), size_bytes: size })) as UploadReply;
  const { part_urls: urls = [reply.presigned_url], part_size_bytes: partBytes = size } = reply;
  const bar = new ProgressBar();
  bar.start(size, basename(path));
  try {
    for (const [index, url] of urls.entries()) {
      const start = index * partBytes;
      const onProgress = (bytes: number): void => bar.moveTo(start + bytes);
      await putBytes(client, { url, path, sizeBytes: Math.min(partBytes, size - start), onProgress }, start);
    }
    bar.moveTo(size);
  } finally {
    bar.stop();
  }
  const after = await stat(path);
  if (after.size !== size || after.mtimeMs !== mtimeMs) throw fileChanged(path);
  return reply.upload_handle;
}

/** The server's advice names a tool's arguments, and here they are flags. */
export function inFlags(advice: string): string {
  const asFlags = (_: string, option: string, values: string): string =>
    values.replace(/"([^"]*)"/g, `--option ${option}=$1`);
  return advice
    .replace(/\boptions\.(\w+) to ("[^"]*"(?:(?:, | or )"[^"]*")*)/g, asFlags)
    .replace(/`?\boptions\.(\w+)`?/g, '--option $1')
    .replace(/in `types`/g, 'with --type COLUMN=TYPE')
    .replace(/`types`/g, '--type');
}
