import type { ReadRelation, Workspace } from '../../../relations/relation.ts';
import type { Sheet } from '../../sheets/book.ts';
import { readBook } from '../../sheets/read.ts';
import type { ReadHints } from '../../text/hints.ts';
import { WorkbookZip } from './archive.ts';
import { SheetReader } from './sheet.ts';
import { readWorkbook } from './workbook.ts';

export async function readXlsx(workspace: Workspace, path: string, hints: ReadHints): Promise<ReadRelation> {
  const archive = await WorkbookZip.open(path);
  try {
    const workbook = await readWorkbook(archive);
    const sheets = workbook.sheets.map(
      ({ name, hidden, part }): Sheet => ({
        name,
        hidden,
        rows: (remarks) => (part ? new SheetReader(workbook, remarks).rows(part) : []),
      }),
    );
    return await readBook(workspace, { sheets, limit: archive.limit }, hints);
  } finally {
    archive.close();
  }
}
