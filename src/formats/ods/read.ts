import type { ReadRelation, Workspace } from '../../relations/relation.ts';
import type { Sheet } from '../sheets/book.ts';
import { readBook } from '../sheets/read.ts';
import { ENCRYPTED, unsupported } from '../text/detect.ts';
import type { ReadHints } from '../text/hints.ts';
import type { ZipArchive } from '../zip/archive.ts';
import { parseXml } from '../zip/xml.ts';
import { OdsSheetReader, SHEET_DEPTH } from './sheet.ts';
import { OdsStyles } from './styles.ts';

const MANIFEST = 'META-INF/manifest.xml';

/**
 * Streams an OpenDocument workbook as .xlsx is streamed. The spreadsheet libraries hold it whole, and lose grouped rows,
 * runs of spaces or the zeros of codes.
 */
export async function readOds(workspace: Workspace, archive: ZipArchive, hints: ReadHints): Promise<ReadRelation> {
  if (archive.has(MANIFEST)) await parseXml(archive, MANIFEST, { open: refuseEncryption });
  const styles = new OdsStyles();
  if (archive.has('styles.xml')) {
    await parseXml(archive, 'styles.xml', { open: (name, attributes) => styles.add(name, attributes) });
  }
  return readBook(workspace, { sheets: await listSheets(archive, styles), limit: archive.limit }, hints);
}

function refuseEncryption(element: string): void {
  if (element === 'encryption-data') throw unsupported(ENCRYPTED);
}

async function listSheets(archive: ZipArchive, styles: OdsStyles): Promise<Sheet[]> {
  const sheets: Sheet[] = [];
  let inSpreadsheet = false;
  await parseXml(archive, 'content.xml', {
    open(name, attributes, depth) {
      inSpreadsheet ||= name === 'spreadsheet';
      if (!inSpreadsheet) styles.add(name, attributes);
      else if (name === 'table' && depth === SHEET_DEPTH) {
        const position = sheets.length;
        sheets.push({
          name: attributes['table:name'] ?? `Sheet${position + 1}`,
          hidden: styles.hidesTable(attributes['table:style-name']),
          rows: (remarks) => new OdsSheetReader(archive, styles, remarks).rows(position),
        });
      }
    },
  });
  if (!inSpreadsheet) throw unsupported('an OpenDocument file other than a spreadsheet');
  return sheets;
}
