import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import pMap from 'p-map';
import { codeOf } from '../../common/errors.ts';
import { newId } from '../../common/ids.ts';
import type { Archive } from './archive.ts';
import { type BackupManifest, type Blob, damaged, ENTRY, type Entry } from './format.ts';

export const PARALLEL_FILES = 4;
/** Most of the bytes are Parquet, which is compressed already. */
const GZIP = { level: 1, chunkSize: 2 ** 18 };
const READING = { highWaterMark: 2 ** 20 };

const nameOf = ({ sha256 }: Pick<Blob, 'sha256'>): string => `${sha256}.gz`;

/**
 * One install's files in an archive, each compressed and named by its content. Installs share none, so one can prune
 * its own while another writes.
 */
export class Blobs {
  readonly added = { new_objects: 0, new_bytes: 0 };
  readonly #archive: Archive;
  readonly #folder: string;
  readonly #scratch: string;
  readonly #signal: AbortSignal;
  #held = new Map<string, number>();

  constructor(archive: Archive, installId: string, scratch: string, signal: AbortSignal) {
    this.#archive = archive;
    this.#folder = `objects/${installId}/`;
    this.#scratch = scratch;
    this.#signal = signal;
  }

  /** Learns what need not be stored again, and gives the entries of the `previous` backup. */
  async survey(previous: BackupManifest | undefined): Promise<Entry[]> {
    if (!previous) this.#held = await this.#archive.list(this.#folder);
    const entries = previous && (await this.readIndex(previous).catch(() => undefined));
    // Without its index no file can be told from a cut one, so all are stored again.
    if (!entries) return [];
    this.#held = await this.#archive.list(this.#folder);
    for (const blob of entries) if (!this.holds(blob)) this.#held.delete(nameOf(blob));
    return entries;
  }

  holds(blob: Blob): boolean {
    return this.#held.get(nameOf(blob)) === blob.stored_bytes;
  }

  /** Lends `work` a path for a file, which is then removed. */
  async withSpare<Result>(work: (path: string) => Promise<Result>): Promise<Result> {
    const path = join(this.#scratch, newId());
    return work(path).finally(() => rm(path, { force: true }));
  }

  async putFile(path: string): Promise<Blob> {
    const signal = this.#signal;
    const content = await measure(createReadStream(path, { ...READING, signal }));
    const name = nameOf(content);
    let stored = this.#held.get(name);
    if (stored !== undefined) return { ...content, stored_bytes: stored };
    const fill = async (packed: string): Promise<void> => {
      await pipeline(createReadStream(path, READING), createGzip(GZIP), createWriteStream(packed), { signal });
      stored = (await stat(packed)).size;
    };
    await this.withSpare((spare) => this.#archive.write(this.#folder + name, spare, fill, signal));
    const blob = { ...content, stored_bytes: stored ?? 0 };
    if (!this.#held.has(name)) {
      this.added.new_objects += 1;
      this.added.new_bytes += blob.stored_bytes;
    }
    this.#held.set(name, blob.stored_bytes);
    return blob;
  }

  putLines(rows: Iterable<object> | AsyncIterable<object>): Promise<Blob> {
    return this.withSpare(async (path) => {
      const lines = Readable.from(rows).map((row) => `${JSON.stringify(row)}\n`);
      await pipeline(lines, createWriteStream(path), { signal: this.#signal });
      return this.putFile(path);
    });
  }

  /** Checks a file against its digest, and unpacks it at `path` if one is given. */
  extract(blob: Blob, path?: string): Promise<void> {
    const [key, signal] = [this.#folder + nameOf(blob), this.#signal];
    return this.withSpare(async (spare) => {
      const packed = await this.#archive.open(key, spare, signal);
      if (!packed) throw damaged(key, 'is missing');
      const hash = createHash('sha256');
      async function* hashing(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
        for await (const chunk of chunks) {
          hash.update(chunk);
          yield chunk;
        }
      }
      const sink = path ? createWriteStream(path) : new Writable({ write: (_chunk, _encoding, done) => done() });
      await pipeline(createReadStream(packed, READING), createGunzip(GZIP), hashing, sink, { signal }).catch(
        (error: unknown) => {
          signal.throwIfAborted();
          throw codeOf(error)?.startsWith('Z_') ? damaged(key, 'cannot be unpacked', error) : error;
        },
      );
      if (hash.digest('hex') !== blob.sha256) throw damaged(key, 'does not match its checksum');
    });
  }

  /** Hands over the rows of a file of JSON lines, `size` at a time, once all of it is verified. */
  readLines(blob: Blob, size: number, take: (rows: object[]) => unknown): Promise<void> {
    return this.withSpare(async (path) => {
      await this.extract(blob, path);
      const input = createReadStream(path);
      const rows: object[] = [];
      try {
        for await (const line of createInterface({ input })) {
          if (rows.push(JSON.parse(line)) === size) await take(rows.splice(0));
        }
        if (rows.length > 0) await take(rows);
      } finally {
        input.destroy();
      }
    });
  }

  async readIndex({ index }: BackupManifest): Promise<Entry[]> {
    const entries: Entry[] = [];
    await this.readLines(index, 1, ([line]) => entries.push(ENTRY.parse(line)));
    return entries;
  }

  /** Also takes what an interrupted backup left. */
  async removeAllBut(needed: Blob[]): Promise<void> {
    const kept = new Set(needed.map(nameOf));
    const names = [...(await this.#archive.list(this.#folder)).keys()].filter((name) => !kept.has(name));
    const options = { concurrency: PARALLEL_FILES, signal: this.#signal };
    await pMap(names, (name) => this.#archive.remove(this.#folder + name), options);
  }
}

async function measure(chunks: AsyncIterable<Buffer>): Promise<Omit<Blob, 'stored_bytes'>> {
  const hash = createHash('sha256');
  let size = 0;
  for await (const chunk of chunks) {
    hash.update(chunk);
    size += chunk.length;
  }
  return { sha256: hash.digest('hex'), size_bytes: size };
}
