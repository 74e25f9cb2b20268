import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { DecodeStream, getEncoding } from 'encoding-sniffer';
import { CisternError } from '../../common/errors.ts';
import type { Workspace } from '../../relations/relation.ts';
import { isUtf8File, readEdge, scratchPath } from './files.ts';

const HINT = 'Name the encoding in options.encoding, such as "utf-16le", "windows-1250" or "shift_jis".';

/** The file as UTF-8, which DuckDB needs. Any other is decoded as a browser would: by its BOM, as the dataset's last file was, or as Windows-1252. */
export async function asUtf8(
  workspace: Workspace,
  path: string,
  label: string | undefined,
  remembered?: string,
): Promise<{ path: string; warnings: string[] }> {
  const userEncoding = label === undefined ? undefined : encodingName(label);
  if ((userEncoding ?? 'utf-8') === 'utf-8' && (await isUtf8File(path))) return { path, warnings: [] };

  const defaultEncoding = remembered && !/^utf/.test(encodingName(remembered)) ? encodingName(remembered) : undefined;
  const sniffing = { userEncoding, defaultEncoding, maxBytes: 4 };
  const encoding = getEncoding(await readEdge(path, 'start', sniffing.maxBytes), sniffing);
  async function* intact(chunks: AsyncIterable<string>): AsyncIterable<string> {
    let line = 1;
    for await (const chunk of chunks) {
      const [before = '', after] = chunk.split('\uFFFD', 2);
      line += before.split('\n').length - 1;
      if (after !== undefined) throw new CisternError('bad_data', `Line ${line} is not valid ${encoding} text.`, HINT);
      yield chunk;
    }
  }
  const output = scratchPath(workspace);
  await pipeline(createReadStream(path), new DecodeStream(sniffing), intact, createWriteStream(output));
  const warning = `The file is not UTF-8, and was read as ${encoding}. If letters look wrong, set options.encoding.`;
  return { path: output, warnings: label === undefined ? [warning] : [] };
}

function encodingName(label: string): string {
  try {
    return new TextDecoder(label).encoding;
  } catch {
    throw new CisternError('invalid_argument', `"${label}" is not a known encoding.`, HINT);
  }
}
