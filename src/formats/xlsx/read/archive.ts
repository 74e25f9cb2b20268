import { stat } from 'node:fs/promises';
import { DecodeStream } from 'encoding-sniffer';
import { SaxesParser } from 'saxes';
import { type Entry, openPromise, type ZipFile } from 'yauzl';
import { CisternError, messageOf } from '../../../common/errors.ts';
import { shorten } from '../../../common/text.ts';
import { expansionLimit, MAX_NESTING, MAX_ROW_BYTES, MAX_ZIP_ENTRIES } from '../../../relations/limits.ts';
import { cellTooLong, expandsPast, tooLarge } from '../../sheets/book.ts';

/** Names come without their namespace prefix, which some writers use and others do not. */
export interface XmlHandlers {
  open?(name: string, attributes: Record<string, string>): void;
  text?(text: string): void;
  close?(name: string): void;
}

export function damaged(reason: string): CisternError {
  return new CisternError(
    'bad_data',
    `The zip file or workbook is damaged or cut short (${shorten(reason, 120)}).`,
    'Save it again as .xlsx, and upload that.',
  );
}

/** The zip file of XML parts that a workbook is. */
export class WorkbookZip {
  private readonly entries = new Map<string, Entry>();
  private readonly zip: ZipFile;
  /** The bytes that this file may expand to. */
  readonly limit: number;
  private expanded = 0;

  private constructor(zip: ZipFile, limit: number) {
    this.zip = zip;
    this.limit = limit;
  }

  static async open(path: string): Promise<WorkbookZip> {
    const limit = expansionLimit((await stat(path)).size);
    let zip: ZipFile | undefined;
    try {
      zip = await openPromise(path, { autoClose: false });
      if (zip.entryCount > MAX_ZIP_ENTRIES) throw tooLarge(`The zip file has more than ${MAX_ZIP_ENTRIES} parts.`);
      const archive = new WorkbookZip(zip, limit);
      for await (const entry of zip.eachEntry()) archive.entries.set(entry.fileName.toLowerCase(), entry);
      return archive;
    } catch (error) {
      zip?.close();
      throw error instanceof CisternError ? error : damaged(messageOf(error));
    }
  }

  has(part: string): boolean {
    return this.entries.has(part.toLowerCase());
  }

  close(): void {
    this.zip.close();
  }

  async parse(part: string, handlers: XmlHandlers): Promise<void> {
    for await (const _ of this.parseInSteps(part, handlers));
  }

  /** Pauses after each chunk, so that the caller can pass on what the handlers collected. */
  async *parseInSteps(part: string, handlers: XmlHandlers): AsyncIterable<void> {
    const entry = this.entries.get(part.toLowerCase());
    if (!entry) throw damaged(`${part} is missing`);
    // The zip reader stops at a part that is longer than it claims, so the claim can be trusted.
    this.expanded += entry.uncompressedSize;
    if (this.expanded > this.limit) throw expandsPast(this.limit);

    const parser = new SaxesParser();
    let depth = 0;
    let sinceTag = 0;
    parser.on('opentag', ({ name, attributes }) => {
      if (++depth > MAX_NESTING) throw tooLarge(`The workbook's XML nests more than ${MAX_NESTING} levels deep.`);
      sinceTag = 0;
      handlers.open?.(localName(name), attributes);
    });
    parser.on('closetag', ({ name }) => {
      depth--;
      handlers.close?.(localName(name));
    });
    for (const event of ['text', 'cdata'] as const) parser.on(event, (text: string) => handlers.text?.(text));

    try {
      const bytes = await this.zip.openReadStreamPromise(entry);
      const decoder = new DecodeStream({ defaultEncoding: 'utf-8', maxBytes: 4 });
      try {
        for await (const chunk of bytes.on('error', (error) => decoder.destroy(error)).pipe(decoder)) {
          parser.write(chunk);
          sinceTag += chunk.length;
          if (sinceTag > MAX_ROW_BYTES) throw cellTooLong();
          yield;
        }
      } finally {
        bytes.destroy();
      }
      parser.close();
    } catch (error) {
      throw error instanceof CisternError ? error : damaged(messageOf(error));
    }
  }
}

function localName(name: string): string {
  return name.slice(name.indexOf(':') + 1);
}
