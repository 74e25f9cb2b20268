import { createReadStream, createWriteStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { type Dispatcher, request } from 'undici';
import { CisternError, codeOf, messageOf } from '../../common/errors.ts';
import { type Client, LinkGone, retrying } from './retry.ts';

/** The bytes of a local file that go to, or come from, one link. */
export interface LinkTransfer {
  url: string;
  path: string;
  sizeBytes: number;
  /** Told how many of the bytes have passed. */
  onProgress(bytes: number): void;
}

const FILE_CALLS = new Set(['open', 'close', 'fsync']);
const DISK_FAULTS = new Set(['ENOSPC', 'EDQUOT', 'EFBIG', 'EIO']);

/** PUTs the bytes from `start` on. A PUT is whole or absent, so a retry sends them all again. */
export function putBytes(
  { stop, ownerMayChange }: Client,
  { url, path, sizeBytes, onProgress }: LinkTransfer,
  start: number,
): Promise<void> {
  async function* counted(): AsyncIterable<Buffer> {
    let sent = 0;
    for await (const chunk of createReadStream(path, { start, end: start + sizeBytes - 1, highWaterMark: 2 ** 20 })) {
      yield chunk;
      sent += chunk.length;
      onProgress(sent);
    }
    if (sent < sizeBytes) throw fileChanged(path);
  }
  const attempt = async (): Promise<void> => {
    const body = Readable.from(counted(), { objectMode: false });
    const headers = { 'content-length': String(sizeBytes) };
    const response = await request(url, { method: 'PUT', headers, body, signal: stop });
    await checkStatus(response);
    await response.body.dump();
  };
  return retrying(stop, () => attempt().catch((error: unknown) => explain(error, url, ownerMayChange)));
}

/** Fills the empty file at `path`. A retry asks only for what the file still lacks. */
export function getBytes(
  { stop, ownerMayChange }: Client,
  { url, path, sizeBytes, onProgress }: LinkTransfer,
): Promise<void> {
  let have = 0;
  const attempt = async (): Promise<void> => {
    if (have === sizeBytes) return;
    const response = await request(url, { headers: have > 0 ? { range: `bytes=${have}-` } : {}, signal: stop });
    await checkStatus(response);
    // A proxy may ignore the range, and send everything.
    let received = response.statusCode === 206 ? have : 0;
    const file = createWriteStream(path, { flags: received > 0 ? 'a' : 'w', flush: true });
    const closed = new Promise<void>((resolve) => file.once('close', resolve));
    async function* counted(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
      for await (const chunk of chunks) {
        received += chunk.length;
        onProgress(received);
        yield chunk;
      }
    }
    try {
      await pipeline(response.body, counted, file);
    } finally {
      // Writes that were under way must land before the file is measured.
      file.destroy();
      await closed;
      have = (await stat(path)).size;
    }
    if (have !== sizeBytes) throw new Error(`${have} bytes came instead of ${sizeBytes}`);
  };
  return retrying(
    stop,
    () => attempt().catch((error: unknown) => explain(error, url, ownerMayChange)),
    () => have,
  );
}

export function fileChanged(path: string): CisternError {
  return new CisternError('conflict', `${path} changed while it was sent.`, 'Upload it when nothing writes to it.');
}

async function checkStatus({ statusCode, body }: Dispatcher.ResponseData): Promise<void> {
  if (statusCode < 300) return;
  const text = await body.text();
  // Cistern explains in JSON, and S3 in XML.
  const reason = /"message":"((?:[^"\\]|\\.)*)"|<Message>(.*?)</.exec(text)?.slice(1).join('') ?? 'no reason was given';
  if (statusCode >= 500 || [408, 429].includes(statusCode) || text.includes('<Code>RequestTimeout<')) {
    throw new Error(`status ${statusCode}, ${reason}`);
  }
  const hint = /expired/i.test(reason)
    ? 'A transfer this slow needs a larger CISTERN_LINK_SECONDS on the server.'
    : "Run the command again. If it still fails, check the server's public URL and any proxy in between.";
  throw new CisternError('forbidden', `The link was refused with status ${statusCode}: ${reason}`, hint);
}

/** Names only the link's host, because the rest of it is a credential. */
function explain(error: unknown, url: string, ownerMayChange: boolean): never {
  const isLocal = DISK_FAULTS.has(codeOf(error) ?? '') || FILE_CALLS.has(Object(error).syscall);
  if (error instanceof CisternError || isLocal) throw error;
  const Failure = ownerMayChange && codeOf(error) === 'ECONNREFUSED' ? LinkGone : CisternError;
  throw new Failure(
    'unavailable',
    `The transfer with ${new URL(url).host} failed: ${messageOf(error) || codeOf(error)}`,
    'Check that this machine can reach that address, and run the command again.',
  );
}
