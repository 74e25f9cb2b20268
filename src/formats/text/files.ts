import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { CisternError, codeOf } from '../../common/errors.ts';
import type { Workspace } from '../../relations/relation.ts';

export const CHUNK_BYTES = 2 ** 20;

export function scratchPath({ directory }: Workspace): string {
  return join(directory, `text-${randomUUID()}`);
}

/** At most `length` bytes from the start or the end of a file. */
export async function readEdge(path: string, edge: 'start' | 'end', length: number): Promise<Buffer> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const bytes = Buffer.alloc(Math.min(length, size));
    await file.read(bytes, 0, bytes.length, edge === 'start' ? 0 : size - bytes.length);
    return bytes;
  } finally {
    await file.close();
  }
}

export function expandsTooFar(what: string, limit: number): CisternError {
  return new CisternError(
    'limit_exceeded',
    `The ${what} expands past ${Math.round(limit / 2 ** 20)} MiB, the limit for a file of its size.`,
    'Upload the table as plain CSV or as Parquet, or split it and append the parts.',
  );
}

export async function gunzip(workspace: Workspace, path: string, limit: number): Promise<string> {
  const output = scratchPath(workspace);
  async function* bounded(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    let total = 0;
    for await (const chunk of chunks) {
      total += chunk.length;
      if (total > limit) throw expandsTooFar('gzip file', limit);
      yield chunk;
    }
  }
  try {
    const expand = createGunzip({ chunkSize: CHUNK_BYTES });
    await pipeline(createReadStream(path), expand, bounded, createWriteStream(output));
  } catch (error) {
    if (!codeOf(error)?.startsWith('Z_')) throw error;
    throw new CisternError('bad_data', 'The gzip file is damaged or cut short.', 'Compress and upload it again.');
  }
  return output;
}

export async function isUtf8File(path: string): Promise<boolean> {
  let carried: Buffer = Buffer.alloc(0);
  for await (const chunk of createReadStream(path, { highWaterMark: CHUNK_BYTES })) {
    const bytes = Buffer.concat([carried, chunk]);
    // The last character may go on in the next chunk.
    const tail = bytes.subarray(-4);
    const lastStart = tail.findLastIndex((byte) => (byte & 0xc0) !== 0x80);
    carried = tail.subarray(Math.max(0, lastStart));
    if (!isUtf8(bytes.subarray(0, bytes.length - carried.length))) return false;
  }
  return isUtf8(carried);
}
