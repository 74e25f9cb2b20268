import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import pMap from 'p-map';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { newId } from '../../common/ids.ts';
import { explainFullDisk } from '../full-disk.ts';
import { pathOfKey } from '../keys.ts';
import type { Download } from '../store.ts';

const PARALLEL_DOWNLOADS = 8;

export type Fetch = (key: string, download: Download) => Promise<string | undefined>;

interface Copy {
  key: string;
  /** Never used twice, so that the removal of an old copy cannot meet a new one. */
  path: string;
  /** Known before the bytes arrive. */
  sizeBytes: number;
  /** Set until the file is whole. */
  download?: { sized: Promise<void>; done: Promise<void>; stop: AbortController };
  pins: number;
}

/** What one call has pinned. */
interface Hold {
  copies: Map<string, Copy>;
  counted: Set<Copy>;
  bytes: number;
}

/**
 * Local copies of immutable objects. One call may use up to the whole bound. Calls that run together may pass it
 * until they end, since waiting for room would let one tenant stall another.
 */
export class FileCache {
  readonly #root: string;
  readonly #maxBytes: number;
  readonly #fetch: Fetch;
  /** Least recently used first. */
  readonly #copies = new Map<string, Copy>();
  /** By `defer`, which a call shares with the calls that are made from it. */
  readonly #holds = new WeakMap<Call['defer'], Hold>();
  #bytes = 0;

  constructor(root: string, maxBytes: number, fetch: Fetch) {
    this.#root = root;
    this.#maxBytes = maxBytes;
    this.#fetch = fetch;
  }

  folder(prefix: string): string {
    return pathOfKey(this.#root, prefix);
  }

  async paths(keys: readonly string[], call: Call): Promise<string[]> {
    call.signal.throwIfAborted();
    const hold = this.#holdOf(call);
    // First, so that the downloads cannot evict what is here already.
    for (const key of keys) if (this.#copies.has(key)) this.#pin(key, hold);
    const pathOf = async (key: string): Promise<string> => {
      const copy = this.#pin(key, hold);
      await copy.download?.sized;
      this.#count(copy, hold);
      await copy.download?.done;
      return copy.path;
    };
    return pMap(keys, pathOf, { concurrency: PARALLEL_DOWNLOADS, signal: call.signal });
  }

  /** Takes over a file that holds the same bytes as the object. */
  async adopt(key: string, file: string, sizeBytes: number): Promise<void> {
    if (sizeBytes > this.#maxBytes) return;
    const copy = this.#newCopy(key);
    await mkdir(dirname(copy.path), { recursive: true });
    await rename(file, copy.path);
    const dropped = this.drop(key);
    this.#copies.set(key, copy);
    await Promise.all([dropped, this.#makeRoom(copy, sizeBytes)]);
  }

  keys(): string[] {
    return [...this.#copies.keys()];
  }

  /** A copy that is in use goes when its last call ends. */
  async drop(key: string): Promise<void> {
    const copy = this.#copies.get(key);
    if (copy) await this.#discard(copy);
  }

  #holdOf(call: Call): Hold {
    const known = this.#holds.get(call.defer);
    if (known) return known;
    const hold: Hold = { copies: new Map(), counted: new Set(), bytes: 0 };
    this.#holds.set(call.defer, hold);
    call.defer(() => {
      this.#holds.delete(call.defer);
      return Promise.all([...[...hold.copies.values()].map((copy) => this.#unpin(copy)), this.#evict()]);
    });
    return hold;
  }

  #pin(key: string, hold: Hold): Copy {
    const held = hold.copies.get(key);
    if (held) return held;
    const copy = this.#copies.get(key) ?? this.#startDownload(key);
    this.#copies.delete(key);
    this.#copies.set(key, copy);
    copy.pins += 1;
    hold.copies.set(key, copy);
    return copy;
  }

  async #unpin(copy: Copy): Promise<void> {
    copy.pins -= 1;
    if (copy.pins === 0 && (copy.download || this.#copies.get(copy.key) !== copy)) await this.#discard(copy);
  }

  #count(copy: Copy, hold: Hold): void {
    if (!hold.counted.has(copy)) hold.bytes += copy.sizeBytes;
    hold.counted.add(copy);
    if (hold.bytes > this.#maxBytes) throw this.#tooMuch();
  }

  #tooMuch(): CisternError {
    return new CisternError(
      'limit_exceeded',
      `This call reads more data than the server's file cache holds, which is ${this.#maxBytes / 2 ** 20} MB.`,
      'Read fewer or smaller datasets at once, or ask the operator to raise CISTERN_CACHE_MB.',
    );
  }

  #newCopy(key: string): Copy {
    return { key, path: join(dirname(this.folder(key)), newId()), sizeBytes: 0, pins: 0 };
  }

  /** It belongs to no one call, and stops only when the last call that waits for it has ended. */
  #startDownload(key: string): Copy {
    const copy = this.#newCopy(key);
    const stop = new AbortController();
    let announceSize = (): void => {};
    const announced = new Promise<void>((resolve) => {
      announceSize = resolve;
    });
    const admit = (sizeBytes: number): void => {
      stop.signal.throwIfAborted();
      // A file that can never fit must not empty the cache on its way to being refused.
      if (sizeBytes > this.#maxBytes) throw this.#tooMuch();
      void this.#makeRoom(copy, sizeBytes);
      announceSize();
    };
    const download = async (): Promise<void> => {
      await mkdir(dirname(copy.path), { recursive: true }).catch(explainFullDisk);
      if (!(await this.#fetch(key, { path: copy.path, admit, signal: stop.signal }))) throw fileIsGone();
      copy.download = undefined;
    };
    const done = download();
    const sized = Promise.race([announced, done]);
    Promise.all([sized, done]).catch(() => this.#discard(copy));
    copy.download = { sized, done, stop };
    return copy;
  }

  #makeRoom(copy: Copy, sizeBytes: number): Promise<void> {
    copy.sizeBytes = sizeBytes;
    this.#bytes += sizeBytes;
    return this.#evict();
  }

  async #evict(): Promise<void> {
    const removals: Promise<void>[] = [];
    for (const copy of this.#copies.values()) {
      if (this.#bytes <= this.#maxBytes) break;
      if (copy.pins === 0) removals.push(this.#discard(copy));
    }
    await Promise.all(removals);
  }

  async #discard(copy: Copy): Promise<void> {
    if (this.#copies.get(copy.key) === copy) this.#copies.delete(copy.key);
    if (copy.pins > 0) return;
    this.#bytes -= copy.sizeBytes;
    copy.sizeBytes = 0;
    copy.download?.stop.abort();
    await copy.download?.done.catch(() => {});
    // What cannot be removed now goes at the next start.
    await rm(copy.path, { force: true }).catch(() => {});
  }
}

function fileIsGone(): CisternError {
  return new CisternError(
    'unavailable',
    'A data file is missing from the S3 store.',
    'Try again. If it stays so, ask the operator whether something else removes objects from the bucket.',
  );
}
