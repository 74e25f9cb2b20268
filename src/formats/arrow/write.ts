import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { Message } from 'apache-arrow';
import { FileBlock, Footer } from 'apache-arrow/ipc/metadata/file';
import { stageTable } from '../../relations/copy.ts';
import type { Relation, Workspace } from '../../relations/relation.ts';
import { END_MESSAGE, frameHeader, type IpcMessage } from './framing.ts';
import { convertPart, planParts } from './parts.ts';

const MAGIC = Buffer.from('ARROW1\0\0');

/** Writes Arrow's IPC file format, also known as Feather, and gives the number of rows. */
export async function writeArrowFile(workspace: Workspace, relation: Relation, path: string): Promise<number> {
  const parts = await planParts(workspace, await stageTable(workspace, relation));

  async function* chunks(): AsyncGenerator<Uint8Array> {
    const blocks: FileBlock[] = [];
    let schema: IpcMessage | undefined;
    let position = MAGIC.length;
    yield MAGIC;
    for (const part of parts) {
      for (const message of (await convertPart(workspace, part)).slice(schema ? 1 : 0)) {
        const header = frameHeader(message);
        if (schema) blocks.push(new FileBlock(header.length, message.body.length, position));
        schema ??= message;
        position += header.length + message.body.length;
        yield* [header, message.body];
      }
    }
    const described = Message.decode(schema?.header ?? MAGIC);
    if (!described.isSchema()) throw new Error('The first message is no schema.');
    const footer = Footer.encode(new Footer(described.header(), described.version, blocks, []));
    yield* [
      frameHeader(END_MESSAGE),
      footer,
      new Uint8Array(Int32Array.of(footer.length).buffer),
      MAGIC.subarray(0, 6),
    ];
  }

  await pipeline(chunks, createWriteStream(path));
  return parts.reduce((rows, { start, end }) => rows + end - start, 0);
}
