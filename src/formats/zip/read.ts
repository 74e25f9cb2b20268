import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { listNames, shorten } from '../../common/text.ts';
import type { ReadRelation, Workspace } from '../../relations/relation.ts';
import { readOds } from '../ods/read.ts';
import { unsupported } from '../text/detect.ts';
import { scratchPath } from '../text/files.ts';
import type { ReadHints } from '../text/hints.ts';
import { readXlsx } from '../xlsx/read/read.ts';
import { ZipArchive } from './archive.ts';
import { chooseEntry, filesAmong } from './choice.ts';

/** Reads a file that was taken out of a zip file. */
type ReadUnpacked = (path: string, hints: ReadHints) => Promise<ReadRelation>;

/** Reads a workbook, or one file of a zip file. Without `readUnpacked`, this file is itself out of one. */
export async function readZip(
  workspace: Workspace,
  { path, limit }: { path: string; limit: number },
  hints: ReadHints,
  readUnpacked: ReadUnpacked | undefined,
): Promise<ReadRelation> {
  const archive = await ZipArchive.open(path, limit);
  try {
    const hasAny = (...parts: string[]): boolean => parts.some((part) => archive.has(part));
    if (hasAny('_rels/.rels', 'xl/workbook.xml', 'xl/workbook.bin')) return await readXlsx(workspace, archive, hints);
    if (hasAny('content.xml', 'encrypted-package') && hasAny('mimetype', 'META-INF/manifest.xml')) {
      return await readOds(workspace, archive, hints);
    }
    if (!readUnpacked) throw unsupported('a zip file inside a zip file');
    return await readChosen(workspace, archive, hints, readUnpacked);
  } finally {
    archive.close();
  }
}

async function readChosen(
  workspace: Workspace,
  archive: ZipArchive,
  hints: ReadHints,
  readUnpacked: ReadUnpacked,
): Promise<ReadRelation> {
  const files = filesAmong(archive.entries);
  const { entry, innerPath } = chooseEntry(files, hints);
  const unpacked = scratchPath(workspace);
  await pipeline(archive.bytes(entry), createWriteStream(unpacked));

  const isAsked = hints.options?.path !== undefined;
  const relation = await readUnpacked(unpacked, {
    ...hints,
    options: { ...hints.options, path: isAsked ? innerPath : undefined },
    remembered: hints.remembered && { ...hints.remembered, path: isAsked ? undefined : innerPath },
  });
  const within = (inner: string | undefined): string => (inner ? `${entry.fileName}/${inner}` : entry.fileName);
  const others = isAsked ? [] : files.filter((file) => file !== entry).map(({ fileName }) => fileName);
  const rest = others.length > 0 ? ` The others are ${listNames(others)} (options.path).` : '';
  return {
    ...relation,
    warnings: [`"${shorten(entry.fileName, 128)}" was read from the zip file.${rest}`, ...relation.warnings],
    conventions: { ...relation.conventions, path: within(innerPath && relation.conventions?.path) },
    part: within(relation.part),
  };
}
