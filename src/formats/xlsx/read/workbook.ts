import { posix } from 'node:path';
import { unsupported } from '../../text/detect.ts';
import type { WorkbookZip } from './archive.ts';
import { type NumberStyle, numberStyle } from './numbers.ts';
import { StringReader, unescapeText } from './strings.ts';

interface SheetEntry {
  name: string;
  hidden: boolean;
  /** Absent for a chart. */
  part: string | undefined;
}

/** What the sheets of a workbook share. */
export interface Workbook {
  archive: WorkbookZip;
  sheets: SheetEntry[];
  strings: string[];
  styles: NumberStyle[];
  from1904: boolean;
}

interface Link {
  id: string | undefined;
  type: string;
  part: string;
}

export async function readWorkbook(archive: WorkbookZip): Promise<Workbook> {
  const main = (await linksOf(archive, '')).find(({ type }) => type === 'officeDocument')?.part ?? 'xl/workbook.xml';
  if (main.endsWith('.bin') || archive.has('xl/workbook.bin')) throw unsupported('a binary workbook (.xlsb)');
  if (archive.has('content.xml')) throw unsupported('an OpenDocument file (.ods)');
  if (/^(word|ppt)\//.test(main)) throw unsupported('a Word or PowerPoint document');
  if (!archive.has(main)) throw unsupported('a zip archive');

  const links = await linksOf(archive, main);
  const sheets: SheetEntry[] = [];
  let from1904 = false;
  await archive.parse(main, {
    open(name, attributes) {
      if (name === 'workbookPr') from1904 ||= isSet(attributes.date1904);
      if (name !== 'sheet') return;
      const [, id] = Object.entries(attributes).find(([key]) => key.endsWith(':id')) ?? [];
      sheets.push({
        name: unescapeText(attributes.name ?? ''),
        hidden: (attributes.state ?? 'visible') !== 'visible',
        part: links.find((link) => link.id === id && link.type === 'worksheet')?.part,
      });
    },
  });
  const partOf = (wanted: string): string | undefined =>
    links.find(({ type, part }) => type === wanted && archive.has(part))?.part;
  const strings = await sharedStrings(archive, partOf('sharedStrings'));
  return { archive, sheets, strings, styles: await cellStyles(archive, partOf('styles')), from1904 };
}

export function isSet(flag: string | undefined): boolean {
  return flag === '1' || flag === 'true';
}

async function linksOf(archive: WorkbookZip, owner: string): Promise<Link[]> {
  const folder = posix.dirname(owner);
  const list = posix.join(folder, '_rels', `${posix.basename(owner)}.rels`);
  const links: Link[] = [];
  if (!archive.has(list)) return links;
  await archive.parse(list, {
    open(_, { Id: id, Type: type, Target: target }) {
      if (type && target)
        links.push({ id, type: posix.basename(type), part: posix.resolve('/', folder, target).slice(1) });
    },
  });
  return links;
}

async function sharedStrings(archive: WorkbookZip, part: string | undefined): Promise<string[]> {
  const strings: string[] = [];
  if (!part) return strings;
  const reader = new StringReader();
  await archive.parse(part, {
    open: (name) => reader.open(name),
    text: (text) => reader.add(text),
    close(name) {
      reader.close(name);
      // A copy, because a slice would keep all the XML around it in memory.
      if (name === 'si') strings.push(Buffer.from(reader.take()).toString());
    },
  });
  return strings;
}

async function cellStyles(archive: WorkbookZip, part: string | undefined): Promise<NumberStyle[]> {
  const styles: NumberStyle[] = [];
  if (!part) return styles;
  const codes = new Map<number, string>();
  let list = '';
  await archive.parse(part, {
    open(name, { numFmtId, formatCode = '' }) {
      const id = Number(numFmtId);
      if (['numFmts', 'cellStyleXfs', 'cellXfs', 'dxfs'].includes(name)) list = name;
      if (name === 'numFmt' && list === 'numFmts') codes.set(id, formatCode);
      if (name === 'xf' && list === 'cellXfs') styles.push(numberStyle(id, codes.get(id)));
    },
  });
  return styles;
}
