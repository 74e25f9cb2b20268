import type { FileHandle } from 'node:fs/promises';
import { CisternError } from '../../common/errors.ts';
import { MAX_ROW_BYTES } from '../../relations/limits.ts';

/** One handle serves every reader, for there may be one for each column. */
export interface JsonFile {
  path: string;
  handle: FileHandle;
  size: number;
}

/** A place in a file. */
export interface JsonPosition {
  offset: number;
  line: number;
}

/** A stretch of JSON text, not yet checked. One that is longer than a row may be has only its beginning. */
export interface Piece extends JsonPosition {
  text: string;
  bytes: number;
  tooLong: boolean;
}

/** Each line; each value at the top of the file; or each member of the list or object that opens at the start. */
export type Cut = 'lines' | 'values' | 'members';

const [LINE_FEED, SPACE, QUOTE, COMMA, BACKSLASH, OPEN, CLOSE] = Buffer.from('\n ",\\{}');
/** This bit is all that tells a square bracket from a brace. */
const BRACE_BIT = 0x20;
/** Batches this small are collected while they are young, which keeps the heap flat. */
const BATCH_BYTES = 2 ** 16;

export function brokenJson(line: number, reason: string, hint = ''): CisternError {
  return new CisternError(
    'bad_data',
    `Line ${line} is not valid JSON: ${reason}.`,
    `Correct it and upload again.${hint}`,
  );
}

export function after({ offset, line }: JsonPosition, text: string): JsonPosition {
  return { offset: offset + Buffer.byteLength(text), line: line + (text.match(/\n/g)?.length ?? 0) };
}

async function* chunksOf({ handle }: JsonFile, offset: number, length: number): AsyncIterable<Buffer> {
  for (let position = offset; ; ) {
    const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, position);
    if (bytesRead === 0) return;
    position += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}

/**
 * Cuts a UTF-8 file into pieces for the native parser, a batch at a time, and returns the place after the last.
 * Streaming parsers build every value themselves, which is slower, and cannot go on after a broken line.
 */
export async function* cutJson(
  file: JsonFile,
  from: JsonPosition,
  cut: Cut,
  batchBytes = BATCH_BYTES,
): AsyncGenerator<Piece[], JsonPosition> {
  let { offset, line } = from;
  let depth = 0;
  let inString = false;
  let escaped = false;
  let opening: number | undefined;
  let members = 0;
  let start: JsonPosition | undefined;
  let held: Buffer[] = [];
  const floor = cut === 'members' ? 1 : 0;

  function take(chunk: Buffer, end: number): Piece {
    if (!start) throw brokenJson(line, 'a value is missing beside a comma');
    const last = chunk.subarray(Math.max(0, start.offset - offset), end);
    const bytes = offset + end - start.offset;
    const text = (held.length === 0 ? last : Buffer.concat([...held, last])).toString();
    const piece = { offset: start.offset, line: start.line, text, bytes, tooLong: bytes > MAX_ROW_BYTES };
    [start, held] = [undefined, []];
    members++;
    return piece;
  }

  for await (const chunk of chunksOf(file, offset, Math.min(batchBytes, BATCH_BYTES))) {
    const pieces: Piece[] = [];
    for (let index = 0; index < chunk.length; index++) {
      const byte = chunk[index] as number;
      if (byte === LINE_FEED) {
        if (inString) throw brokenJson(line, 'a string is not closed');
        if (cut === 'lines' && start) pieces.push(take(chunk, index));
        line++;
      } else if (inString) {
        inString = escaped || byte !== QUOTE;
        escaped = !escaped && byte === BACKSLASH;
      } else if (byte > (SPACE as number)) {
        const bracket = byte | BRACE_BIT;
        if (cut === 'members' && depth === 1 && (byte === COMMA || bracket === CLOSE)) {
          if (start || members > 0 || byte === COMMA) pieces.push(take(chunk, index));
          if (byte === COMMA) continue;
          yield pieces;
          if (byte - 2 !== opening) throw brokenJson(line, 'a bracket does not match the one that it closes');
          return { offset: offset + index + 1, line };
        }
        opening ??= byte;
        if (depth === floor) start ??= { offset: offset + index, line };
        if (cut === 'lines') continue;
        if (byte === QUOTE) inString = true;
        else if (bracket === OPEN) depth++;
        else if (bracket === CLOSE && --depth <= 0) pieces.push(take(chunk, index + 1));
      }
    }
    if (start && offset - start.offset <= MAX_ROW_BYTES) held.push(chunk.subarray(Math.max(0, start.offset - offset)));
    offset += chunk.length;
    yield pieces;
  }
  if (depth > 0) throw brokenJson(start?.line ?? line, 'the file ends before all its brackets are closed');
  if (start) yield [take(Buffer.alloc(0), 0)];
  return { offset, line };
}
