import { crc32 } from 'node:zlib';
import { type Entry, openPromise, type ZipFile } from 'yauzl';
import { CisternError, messageOf } from '../../common/errors.ts';
import { shorten } from '../../common/text.ts';
import { MAX_ZIP_ENTRIES } from '../../relations/limits.ts';
import { tooLarge } from '../sheets/book.ts';
import { expandsTooFar } from '../text/files.ts';

export function damaged(reason: string): CisternError {
  return new CisternError(
    'bad_data',
    `The zip file or workbook is damaged or cut short (${shorten(reason, 120)}).`,
    'Save it again, and upload all of it.',
  );
}

/** A zip file, which an .xlsx or .ods workbook also is. */
export class ZipArchive {
  /** The bytes that this file may expand to. */
  readonly limit: number;
  readonly entries: Entry[] = [];
  private readonly byLowerName = new Map<string, Entry>();
  private readonly zip: ZipFile;
  private expanded = 0;

  private constructor(zip: ZipFile, limit: number) {
    this.zip = zip;
    this.limit = limit;
  }

  static async open(path: string, limit: number): Promise<ZipArchive> {
    let zip: ZipFile | undefined;
    try {
      zip = await openPromise(path, { autoClose: false });
      if (zip.entryCount > MAX_ZIP_ENTRIES) throw tooLarge(`The zip file has more than ${MAX_ZIP_ENTRIES} parts.`);
      const archive = new ZipArchive(zip, limit);
      for await (const entry of zip.eachEntry()) {
        archive.entries.push(entry);
        archive.byLowerName.set(entry.fileName.toLowerCase(), entry);
      }
      return archive;
    } catch (error) {
      zip?.close();
      throw error instanceof CisternError ? error : damaged(messageOf(error));
    }
  }

  has(part: string): boolean {
    return this.byLowerName.has(part.toLowerCase());
  }

  entry(part: string): Entry {
    const entry = this.byLowerName.get(part.toLowerCase());
    if (!entry) throw damaged(`${part} is missing`);
    return entry;
  }

  close(): void {
    this.zip.close();
  }

  async *bytes(entry: Entry): AsyncIterable<Buffer> {
    checkReadable(entry);
    // The zip reader stops at a part that is longer than it claims, so the claim can be trusted.
    this.expanded += entry.uncompressedSize;
    if (this.expanded > this.limit) throw expandsTooFar('zip file or workbook', this.limit);
    let checksum = 0;
    try {
      for await (const chunk of await this.zip.openReadStreamPromise(entry)) {
        checksum = crc32(chunk, checksum);
        yield chunk;
      }
    } catch (error) {
      throw damaged(messageOf(error));
    }
    // The zip reader leaves this check out, and a changed digit would pass for data.
    if (checksum !== entry.crc32) throw damaged(`the checksum of ${entry.fileName} is wrong`);
  }
}

function checkReadable(entry: Entry): void {
  if (entry.canDecodeFileData()) return;
  const problem = entry.isEncrypted()
    ? 'is encrypted'
    : `is compressed by method ${entry.compressionMethod}, and only Deflate is read`;
  throw new CisternError(
    'bad_data',
    `"${shorten(entry.fileName, 128)}" in the zip file ${problem}.`,
    'Unpack it, and upload it as it is or gzipped.',
  );
}
