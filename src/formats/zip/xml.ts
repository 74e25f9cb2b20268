import { pipeline } from 'node:stream';
import { DecodeStream } from 'encoding-sniffer';
import { SaxesParser } from 'saxes';
import { CisternError, messageOf } from '../../common/errors.ts';
import { MAX_NESTING, MAX_ROW_BYTES } from '../../relations/limits.ts';
import { cellTooLong, tooLarge } from '../sheets/book.ts';
import { damaged, type ZipArchive } from './archive.ts';

export type XmlAttributes = Record<string, string>;

/** Names come without their namespace prefix, which some writers use and others do not. The root's depth is 1. */
export interface XmlHandlers {
  open?(name: string, attributes: XmlAttributes, depth: number): void;
  text?(text: string): void;
  close?(name: string, depth: number): void;
}

export async function parseXml(archive: ZipArchive, part: string, handlers: XmlHandlers): Promise<void> {
  for await (const _ of parseXmlInSteps(archive, part, handlers));
}

/** Pauses after each chunk, so that the caller can pass on what the handlers collected. */
export async function* parseXmlInSteps(archive: ZipArchive, part: string, handlers: XmlHandlers): AsyncIterable<void> {
  const parser = new SaxesParser();
  let depth = 0;
  let sinceTag = 0;
  parser.on('opentag', ({ name, attributes }) => {
    if (++depth > MAX_NESTING) throw tooLarge(`The workbook's XML nests more than ${MAX_NESTING} levels deep.`);
    sinceTag = 0;
    handlers.open?.(localName(name), attributes, depth);
  });
  parser.on('closetag', ({ name }) => {
    depth--;
    handlers.close?.(localName(name), depth + 1);
  });
  for (const event of ['text', 'cdata'] as const) parser.on(event, (text: string) => handlers.text?.(text));

  try {
    const decoder = new DecodeStream({ defaultEncoding: 'utf-8', maxBytes: 4 });
    // A failure reaches the loop through the decoder, so the callback has nothing to do.
    for await (const chunk of pipeline(archive.bytes(archive.entry(part)), decoder, () => {})) {
      parser.write(chunk);
      sinceTag += chunk.length;
      if (sinceTag > MAX_ROW_BYTES) throw cellTooLong();
      yield;
    }
    parser.close();
  } catch (error) {
    throw error instanceof CisternError ? error : damaged(messageOf(error));
  }
}

function localName(name: string): string {
  return name.slice(name.indexOf(':') + 1);
}
