import type { ReadRelation, Workspace } from '../../relations/relation.ts';
import { readUtf8Csv } from '../csv/read.ts';
import type { Row } from '../layout/row.ts';
import type { ReadHints } from '../text/hints.ts';
import type { Book } from './book.ts';
import { chooseSheet } from './choose.ts';
import { gridAsCsv, linesOfTopRows, rowAtLine } from './grid.ts';

const AS_WRITTEN = { delimiter: ',', quote: '"', escape: '"', escape_formulas: false };

/** Reads one sheet by way of CSV, so that titles, headers and typed-in values are treated alike in both. */
export async function readBook(workspace: Workspace, book: Book, hints: ReadHints): Promise<ReadRelation> {
  hints.onSheets?.(book.sheets.map(({ name }) => name));
  const { sheet, grid, remarks, ...choice } = await chooseSheet(
    workspace,
    book,
    hints.options?.sheet,
    hints.remembered,
  );
  // The separator of a CSV file says nothing of a sheet, whose real numbers have none.
  const { decimal_separator: separator, ...remembered } = hints.remembered ?? {};
  const given = { ...(remembered.sheet !== undefined && { decimal_separator: separator }), ...hints.options };
  const options = { ...given, ...AS_WRITTEN };
  const csv = await gridAsCsv(workspace, grid, options, book.limit);

  const lines = remarks.merges.length > 0 ? await linesOfTopRows(grid, options) : new Map<number, number>();
  const spans = new Map<number, NonNullable<Row['spans']>>([...lines.values()].map((line) => [line, []]));
  for (const { row, first, last } of remarks.merges) {
    if (last > first) spans.get(lines.get(row) ?? 0)?.push([first - grid.left, last - grid.left]);
  }
  const placeOf = async (line: number): Promise<string> => `Row ${await rowAtLine(grid, options, line)}`;
  const { headerEnd, ...relation } = await readUtf8Csv(
    workspace,
    csv,
    { ...hints, options, remembered },
    { spans, placeOf },
  );

  const [firstDataRow] = [...lines].find(([, line]) => line > headerEnd) ?? [];
  const { date_order, header, header_rows, skip_lines, units, footer } = relation.conventions ?? {};
  return {
    ...relation,
    warnings: [...choice.warnings, ...remarks.warnings(firstDataRow), ...relation.warnings],
    conventions: {
      ...choice.conventions,
      date_order,
      header,
      header_rows,
      skip_lines,
      units,
      footer,
      decimal_separator: given.decimal_separator,
    },
    part: `${sheet.name} ${relation.part}`,
  };
}
