import type { ReadRelation, Workspace } from '../../../relations/relation.ts';
import type { Sheet } from '../../sheets/book.ts';
import { readBook } from '../../sheets/read.ts';
import type { ReadHints } from '../../text/hints.ts';
import type { ZipArchive } from '../../zip/archive.ts';
import { SheetReader } from './sheet.ts';
import { readWorkbook } from './workbook.ts';

export async function readXlsx(workspace: Workspace, archive: ZipArchive, hints: ReadHints): Promise<ReadRelation> {
  const workbook = await readWorkbook(archive);
  const sheets = workbook.sheets.map(
    ({ name, hidden, part }): Sheet => ({
      name,
      hidden,
      rows: (remarks) => (part ? new SheetReader(workbook, remarks).rows(part) : []),
    }),
  );
  return readBook(workspace, { sheets, limit: archive.limit }, hints);
}
