import { CisternError, messageOf } from '../../common/errors.ts';
import type { ReadRelation, Workspace } from '../../relations/relation.ts';
import { nameKey } from '../../schema/names.ts';
import { type FoundTotals, findTotals } from '../layout/totals/find.ts';
import type { ImportOptions } from '../options.ts';
import type { ReadHints } from '../text/hints.ts';
import { bodyRows } from './body.ts';
import { typeColumns } from './columns.ts';
import { isStandard } from './dialect.ts';
import { lookAtEdges } from './edges.ts';
import { unescapeFormulas } from './formulas.ts';
import { findHazards } from './hazards.ts';
import { type CsvLayout, findLayout, type LayoutClues } from './layout.ts';
import { findOtherQuoting } from './quoting.ts';
import { lineOfValue, mendedTable, type TextTable, tableAsWritten } from './table.ts';

/** What a sheet knows of the CSV that it was written as. */
export interface SheetClues extends Pick<LayoutClues, 'spans'> {
  /** Names a line in a message. */
  placeOf(line: number): Promise<string>;
}

export interface CsvRelation extends ReadRelation {
  /** The line of the header's last row, or 0. */
  headerEnd: number;
}

const NO_TOTALS: FoundTotals = { lines: new Set(), warnings: [] };

/** Reads delimited text in any of the ways that people save it. */
export async function readUtf8Csv(
  workspace: Workspace,
  path: string,
  hints: ReadHints,
  sheet?: SheetClues,
): Promise<CsvRelation> {
  const { remembered, existing } = hints;
  const clues: LayoutClues = {
    names: existing && [
      ...existing.map(({ name }) => name),
      ...Object.keys({ ...remembered?.rename, ...hints.options?.rename }),
    ],
    hadNoHeader: remembered?.header === false,
    delimiter: remembered?.delimiter,
    spans: sheet?.spans,
    footerLabels: remembered?.footer,
  };
  let { layout, options } = await layoutLikeLastFile(path, hints, clues);
  const hazards = await findHazards(path, layout);
  const quoting =
    options.quote === undefined && options.escape === undefined && (await findOtherQuoting(path, layout, hazards));
  if (quoting) layout = await findLayout(path, { ...options, ...quoting.options }, clues);

  const edges = await lookAtEdges(path, layout);
  const seeksTotals =
    options.totals !== 'keep' && (edges.mayHaveTotals || Boolean(options.skip_footer) || layout.fenced);
  const totals =
    seeksTotals && layout.width > 1 ? await findTotals(bodyRows(path, layout, options), layout.columns) : NO_TOTALS;
  const placeOf = async (column: number, value: string): Promise<string> => {
    const line = await lineOfValue(path, layout, column, value);
    return sheet ? sheet.placeOf(line) : `Line ${line}`;
  };

  const typed = async (table: TextTable): Promise<CsvRelation> => {
    const read = await typeColumns(
      workspace,
      layout,
      table,
      { ...hints, options },
      { placeOf, isSheet: sheet !== undefined },
    );
    const escaped = hazards.apostrophes && options.escape_formulas !== false;
    const relation = escaped ? await unescapeFormulas(workspace, read) : read;
    const { skip_lines, header_rows, quote, escape: mark } = options;
    return {
      ...relation,
      warnings: [
        ...new Set([
          ...layout.warnings,
          ...(quoting ? [quoting.warning] : []),
          ...totals.warnings,
          ...table.warnings,
          ...relation.warnings,
        ]),
      ],
      conventions: {
        ...read.conventions,
        footer: options.skip_footer === undefined ? remembered?.footer : table.footer,
        delimiter: layout.dialect.delimiter,
        header: layout.header !== undefined,
        skip_lines,
        header_rows,
        quote,
        escape: mark,
      },
      part: String(layout.top.line),
      headerEnd: layout.header ? layout.top.line : 0,
    };
  };
  const needsMending = [
    options.skip_footer ?? edges.mayHaveFooter,
    totals.lines.size,
    layout.fenced || layout.commented || !isStandard(layout.dialect),
    hazards.misleads || hazards.repeatsHeader || edges.endsInBlanks,
  ].some(Boolean);
  if (!needsMending) {
    try {
      return await typed(await tableAsWritten(workspace, path, layout));
    } catch (error) {
      if (error instanceof CisternError || !/\bCSV\b/.test(messageOf(error))) throw error;
    }
  }
  return typed(await mendedTable(workspace, path, layout, options, totals.lines));
}

/**
 * The lines above a table differ from month to month. So the options that found the last file's header are used only
 * where this file's own layout does not give the dataset's names.
 */
async function layoutLikeLastFile(
  path: string,
  { options: given = {}, remembered = {} }: ReadHints,
  clues: LayoutClues,
): Promise<{ layout: CsvLayout; options: ImportOptions }> {
  const { quote, escape: mark, skip_lines, header_rows } = remembered;
  const own = { ...(given.quote === undefined && given.escape === undefined && { quote, escape: mark }), ...given };
  const attempt = async (options: ImportOptions): Promise<{ layout: CsvLayout; options: ImportOptions }> => ({
    layout: await findLayout(path, options, clues),
    options,
  });
  if ((skip_lines ?? header_rows) === undefined) return attempt(own);

  const [plain, recalled] = await Promise.allSettled([attempt(own), attempt({ skip_lines, header_rows, ...own })]);
  const known = new Set(clues.names?.map(nameKey));
  const score = (outcome: typeof plain): number =>
    outcome.status === 'rejected'
      ? -1
      : (outcome.value.layout.header?.filter((name) => known.has(nameKey(name.trim()))).length ?? 0);
  // With no names to go by, a wrong count of lines would drop rows.
  const better = score(recalled) > Math.max(0, score(plain)) ? recalled : plain;
  if (better.status === 'rejected') throw better.reason;
  return better.value;
}
