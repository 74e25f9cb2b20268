import { randomBytes } from 'node:crypto';
import { appendFileSync, statfsSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { fullDisk } from './full-disk.ts';

const MOST_RESERVE_BYTES = 16 * 2 ** 20;
/** ClickHouse refuses an insert with less. */
const LEAST_FREE_BYTES = 2 ** 20;
const BLOCK_BYTES = 2 ** 18;

/** Whatever filled the disk may take what is lent, so each borrower asks for as little as will do. */
type Share = 'little' | 'half' | 'all';

/**
 * The disk of the data folder. Even a purge must write before it frees anything, so a file holds some room back, and
 * lends it for such work. Its state is all on the disk, where a server and an operator's command both see it. It is
 * synchronous, as SQLite is, which keeps the loans short.
 */
export class Disk {
  readonly #folder: string;
  readonly #file: string;
  readonly #reserveBytes: number;
  #loans = 0;

  constructor(dataDir: string) {
    const { blocks, bsize } = statfsSync(dataDir);
    this.#folder = dataDir;
    this.#file = join(dataDir, 'reserve');
    this.#reserveBytes = Math.min(MOST_RESERVE_BYTES, Math.floor(blocks / 16) * bsize);
  }

  /** Whether new data would take the room of the reserve, lent or not. */
  get full(): boolean {
    return this.#freeBytes() + this.#heldBytes() < this.#reserveBytes + LEAST_FREE_BYTES;
  }

  /** Whether borrowers have kept so much of the reserve that the rest must wait for a purge. */
  get exhausted(): boolean {
    return this.#freeBytes() + this.#heldBytes() < this.#reserveBytes * 0.75;
  }

  /** For a borrower's temporary file. */
  checkAnyRoom(): void {
    if (this.#freeBytes() === 0) throw fullDisk();
  }

  checkRoom(): void {
    if (this.full) throw fullDisk();
  }

  /** Frees that share of the reserve if less is free. Returns the function that ends the loan. */
  borrow(share: Share): () => void {
    const heldBytes = this.#heldBytes();
    const lentBytes = { little: BLOCK_BYTES, half: Math.floor(this.#reserveBytes / 2), all: this.#reserveBytes }[share];
    // However many borrow a half, the other half stays.
    const keptBytes = Math.max(0, (share === 'little' ? heldBytes : this.#reserveBytes) - lentBytes);
    if (this.#freeBytes() < lentBytes && heldBytes > keptBytes) truncateSync(this.#file, keptBytes);
    this.#loans += 1;
    return () => {
      this.#loans -= 1;
      this.#refill(this.#loans === 0 ? this.#reserveBytes : share === 'half' ? 0 : heldBytes);
    };
  }

  async during<Result>(share: Share, work: () => Promise<Result>): Promise<Result> {
    const giveBack = this.borrow(share);
    return work().finally(giveBack);
  }

  #refill(wantedBytes: number): void {
    try {
      let missing = wantedBytes - this.#heldBytes();
      if (missing <= 0) return;
      // Zeros would take no room on a disk that compresses. The high bit keeps the bytes from ever spelling a word.
      const block = randomBytes(BLOCK_BYTES).map((byte) => byte | 0x80);
      for (; missing > 0; missing -= BLOCK_BYTES) appendFileSync(this.#file, block.subarray(0, missing));
    } catch {
      // It holds what there was room for, and the end of the next loan tries again.
    }
  }

  #freeBytes(): number {
    const { bavail, bsize, files, ffree } = statfsSync(this.#folder);
    return files > 0 && ffree === 0 ? 0 : bavail * bsize;
  }

  #heldBytes(): number {
    return statSync(this.#file, { throwIfNoEntry: false })?.size ?? 0;
  }
}
