import { posix } from 'node:path';
import { unsupported } from '../../text/detect.ts';
import type { ZipArchive } from '../../zip/archive.ts';
import { parseXml } from '../../zip/xml.ts';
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
  archive: ZipArchive;
  sheets: SheetEntry[];
  strings: string[];
  styles: NumberStyle[];
  from1904: boolean;
  /** Its writer asks for the formulas to be computed when it is opened. */
  awaitsComputing: boolean;
}

interface Link {
  id: string | undefined;
  type: string;
  part: string;
}

export async function readWorkbook(archive: ZipArchive): Promise<Workbook> {
  const main = (await linksOf(archive, '')).find(({ type }) => type === 'officeDocument')?.part ?? 'xl/workbook.xml';
  if (main.endsWith('.bin') || archive.has('xl/workbook.bin')) throw unsupported('a binary workbook (.xlsb)');
  if (/^(word|ppt)\//.test(main)) throw unsupported('a Word or PowerPoint document');
  if (!archive.has(main)) throw unsupported('an Office file other than a workbook');

  const links = await linksOf(archive, main);
  const sheets: SheetEntry[] = [];
  let from1904 = false;
  let awaitsComputing = false;
  await parseXml(archive, main, {
    open(name, attributes) {
      if (name === 'workbookPr') from1904 ||= isSet(attributes.date1904);
      if (name === 'calcPr') awaitsComputing = isSet(attributes.fullCalcOnLoad);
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
  return { archive, sheets, strings, styles: await cellStyles(archive, partOf('styles')), from1904, awaitsComputing };
}

export function isSet(flag: string | undefined): boolean {
  return flag === '1' || flag === 'true';
}

async function linksOf(archive: ZipArchive, owner: string): Promise<Link[]> {
  const folder = posix.dirname(owner);
  const list = posix.join(folder, '_rels', `${posix.basename(owner)}.rels`);
  const links: Link[] = [];
  if (!archive.has(list)) return links;
  await parseXml(archive, list, {
    open(_, { Id: id, Type: type, Target: target }) {
      if (type && target)
        links.push({ id, type: posix.basename(type), part: posix.resolve('/', folder, target).slice(1) });
    },
  });
  return links;
}

async function sharedStrings(archive: ZipArchive, part: string | undefined): Promise<string[]> {
  const strings: string[] = [];
  if (!part) return strings;
  const reader = new StringReader();
  await parseXml(archive, part, {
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

async function cellStyles(archive: ZipArchive, part: string | undefined): Promise<NumberStyle[]> {
  const styles: NumberStyle[] = [];
  if (!part) return styles;
  const codes = new Map<number, string>();
  let list = '';
  await parseXml(archive, part, {
    open(name, { numFmtId, formatCode = '' }) {
      const id = Number(numFmtId);
      if (['numFmts', 'cellStyleXfs', 'cellXfs', 'dxfs'].includes(name)) list = name;
      if (name === 'numFmt' && list === 'numFmts') codes.set(id, formatCode);
      if (name === 'xf' && list === 'cellXfs') styles.push(numberStyle(id, codes.get(id)));
    },
  });
  return styles;
}
