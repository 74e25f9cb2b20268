import type * as ArrowParts from '../../formats/arrow/parts.ts';
import type { Part, WrittenPart } from '../../formats/arrow/parts.ts';
import type { ChartRequest } from '../../formats/chart/choose.ts';
import type { WrittenChart } from '../../formats/chart/write.ts';
import type { FirstPage, Page, Spool, Spooling, Window } from '../../formats/preview/page.ts';
import type { TextOptions } from '../../formats/text/retype.ts';
import { type ExportedFile, type ExportTarget, writeExport } from '../../formats/write.ts';
import type { WrittenSheet } from '../../formats/xlsx/write/sheet.ts';
import type { NamedSheet } from '../../formats/xlsx/write/workbook.ts';
import { readDuckdbFacts } from '../../guard/duckdb/read-facts.ts';
import type { SqlFacts } from '../../guard/facts.ts';
import type { Parameter } from '../../guard/parameters.ts';
import type { BaseTable, StagedAppend } from '../../relations/append.ts';
import { stageAppend } from '../../relations/append.ts';
import { type Assigned, type Assignment, assignValues } from '../../relations/assign.ts';
import { type Comparison, compareRows, type RowChanges } from '../../relations/compare.ts';
import { stageTable } from '../../relations/copy.ts';
import { type CursorSearch, highestValue } from '../../relations/cursor.ts';
import { cutRows, type RowCut } from '../../relations/cut.ts';
import type { Deletion } from '../../relations/delete.ts';
import { deleteKeys, deleteRows } from '../../relations/delete.ts';
import { type Masking, masked } from '../../relations/masks.ts';
import type { StagedRewrite } from '../../relations/rewrite.ts';
import { rewriteFiles } from '../../relations/rewrite.ts';
import { tableRelation } from '../../relations/scan.ts';
import type { Session } from '../../relations/session.ts';
import type { StagedUpsert, Upserted } from '../../relations/upsert.ts';
import { checkKeyOf, stageUpsert, upsertRows } from '../../relations/upsert.ts';
import type { FileLayout } from '../../relations/write.ts';
import { writeTable } from '../../relations/write.ts';
import { withoutIds } from '../../schema/fields.ts';
import { withNames } from '../../schema/names.ts';
import type { Shape } from '../../schema/shape.ts';
import type { LocalTable, StagedFile, StagedTable } from '../../schema/table.ts';
import type { Column } from '../../schema/types.ts';
import type { QueryRows, RowSource } from '../rows.ts';
import { explainQuery } from './explain.ts';
import { type KeptFile, keepRows, keptPage } from './kept-rows.ts';
import { firstPage, pageInFixedOrder, tablePage } from './preview.ts';
import type { ColumnProfile } from './profile.ts';
import { profileColumns } from './profile.ts';
import { withImport, withRelation } from './relations.ts';
import { type Trial, type TrialOutcome, tryImport } from './trial.ts';
import type { UnitedRows, Uniting } from './unite.ts';

interface Staging {
  rows: RowSource;
  directory: string;
}

interface Rewriting {
  table: LocalTable & FileLayout;
  directory: string;
}

/** Slow to load, and most workers never need it. */
const loadArrow = (): Promise<typeof ArrowParts> => import('../../formats/arrow/parts.ts');

/** All that a worker can be asked to do. */
export const TASKS = {
  readFacts: (session: Session, { sql }: { sql: string }): Promise<SqlFacts> => readDuckdbFacts(session, sql),

  firstPage: (
    session: Session,
    { rows, limit, spooling }: { rows: QueryRows; limit: number; spooling?: Spooling },
  ): Promise<FirstPage> => firstPage(session, rows, limit, spooling),

  pageInFixedOrder: (
    session: Session,
    { rows, window }: { rows: QueryRows; window: Window },
  ): Promise<Page | undefined> => pageInFixedOrder(session, rows, window),

  tablePage: (session: Session, { table, window }: { table: LocalTable; window: Window }): Promise<Page> =>
    tablePage(session, table, window),

  keepRows: (session: Session, { spool, earlier }: { spool: Spool; earlier?: string }): Promise<KeptFile> =>
    keepRows(session, spool, earlier),

  keptPage: (session: Session, { path, window }: { path: string; window: Window }): Promise<Page> =>
    keptPage(session, path, window),

  writeTable: (
    session: Session,
    { rows, directory, previous, sortBy }: Staging & { previous?: Shape; sortBy?: string[] },
  ): Promise<StagedTable> =>
    withImport({ session, directory }, rows, (workspace, relation) =>
      writeTable(workspace, relation, previous, sortBy),
    ),

  writeMasked: (
    session: Session,
    { rows, directory, previous, masking }: Staging & { previous?: Shape; masking: Masking },
  ): Promise<StagedTable> =>
    withRelation({ session, directory }, rows, (workspace, relation) =>
      writeTable(workspace, masked(relation, masking), previous),
    ),

  stageAppend: (session: Session, { rows, directory, base }: Staging & { base: BaseTable }): Promise<StagedAppend> =>
    withImport({ session, directory }, rows, (workspace, relation) => stageAppend(workspace, relation, base)),

  stageUpsert: (
    session: Session,
    { rows, directory, base, key }: Staging & { base: BaseTable; key: string[] },
  ): Promise<StagedUpsert> =>
    withImport({ session, directory }, rows, (workspace, relation) => stageUpsert(workspace, relation, base, key)),

  tryImport: (session: Session, { directory, ...trial }: Trial & { directory: string }): Promise<TrialOutcome> =>
    tryImport({ session, directory }, trial),

  upsertRows: (
    session: Session,
    { directory, table, staged }: Rewriting & { staged: StagedUpsert },
  ): Promise<Upserted> => upsertRows({ session, directory }, table, staged),

  deleteRows: (
    session: Session,
    { directory, ...deletion }: Rewriting & Deletion,
  ): Promise<StagedRewrite[] | undefined> => deleteRows({ session, directory }, deletion),

  deleteKeys: (session: Session, { directory, table, rows }: Rewriting & Staging): Promise<StagedRewrite[]> =>
    withRelation({ session, directory }, rows, (workspace, keys) => deleteKeys(workspace, table, keys)),

  checkKey: (
    session: Session,
    { directory, table, key }: { directory: string; table: LocalTable; key: string[] },
  ): Promise<void> => checkKeyOf({ session, directory }, table, key),

  cutRows: (session: Session, { directory, table, cuts }: Rewriting & { cuts: RowCut[] }): Promise<StagedFile[][]> =>
    cutRows({ session, directory }, table, cuts),

  highestValue: (session: Session, search: CursorSearch): Promise<string | undefined> => highestValue(session, search),

  uniteFiles: async (
    session: Session,
    { directory, ...uniting }: Uniting & { directory: string },
  ): Promise<UnitedRows> => (await import('./unite.ts')).uniteFiles({ session, directory }, uniting),

  assignValues: (session: Session, { directory, ...assignment }: Rewriting & Assignment): Promise<Assigned> =>
    assignValues({ session, directory }, assignment),

  retypeColumns: async (
    session: Session,
    { directory, table, wanted, options }: Rewriting & { table: Shape; wanted: Column[]; options: TextOptions },
  ): Promise<StagedTable> => {
    const workspace = { session, directory };
    const { retype } = await import('../../formats/text/retype.ts');
    return writeTable(workspace, await retype(workspace, table, wanted, options), table);
  },

  compareRows: async (
    session: Session,
    { directory, ...comparison }: Comparison & { directory: string },
  ): Promise<{ rows: RowChanges; examples: Page }> => {
    const { rows, examples } = await compareRows({ session, directory }, comparison);
    return { rows, examples: await tablePage(session, examples, { limit: 4 * comparison.mostExamples, offset: 0 }) };
  },

  mergeFiles: (
    session: Session,
    { directory, table, runs }: Rewriting & { runs: number[][] },
  ): Promise<StagedRewrite[]> =>
    rewriteFiles({ session, directory }, table, runs, table, (run) => ({ ...tableRelation(run), isMerge: true })),

  /** The query is planned, and not run. */
  columnsOf: (session: Session, { rows, directory }: Staging): Promise<Column[]> =>
    withRelation({ session, directory }, rows, async (_, { columns }) => withoutIds(columns)),

  explain: (session: Session, { rows }: { rows: QueryRows }): Promise<string[]> => explainQuery(session, rows),

  profile: (
    session: Session,
    { table, indexes }: { table: LocalTable; indexes: number[] },
  ): Promise<Record<number, ColumnProfile>> => profileColumns(session, table, indexes),

  writeExport: (
    session: Session,
    { rows, directory, target, name }: Staging & { target: ExportTarget; name?: string },
  ): Promise<ExportedFile> =>
    withRelation({ session, directory }, rows, (workspace, relation) =>
      writeExport(workspace, { ...relation, name }, target, { repeatable: rows.kind !== 'query' }),
    ),

  writeSheet: (
    session: Session,
    { rows, directory, formats }: Staging & { formats: string[] },
  ): Promise<WrittenSheet> =>
    withRelation({ session, directory }, rows, async (workspace, relation) => {
      const sheet = await (await import('../../formats/xlsx/write/sheet.ts')).writeSheet(workspace, relation, formats);
      return { ...sheet, warnings: [...relation.warnings, ...sheet.warnings] };
    }),

  writeWorkbook: async (_: Session, { sheets, path }: { sheets: NamedSheet[]; path: string }): Promise<void> =>
    (await import('../../formats/xlsx/write/workbook.ts')).writeWorkbook(sheets, path),

  readParameters: async (
    session: Session,
    { path, directory }: { path: string; directory: string },
  ): Promise<Parameter[]> => (await import('./parameters.ts')).readParameters({ session, directory }, path),
  writeChart: async (
    session: Session,
    { rows, directory, request }: Staging & { request: ChartRequest },
  ): Promise<WrittenChart> => {
    const { writeChart } = await import('../../formats/chart/write.ts');
    return withRelation({ session, directory }, rows, (workspace, relation) =>
      writeChart(workspace, relation, request),
    );
  },

  /** Cuts rows into parts for `writeArrowPart`. A query is run to its end first. */
  planArrow: async (session: Session, { rows, directory, names }: Staging & { names?: string[] }): Promise<Part[]> => {
    const workspace = { session, directory };
    const stage: typeof stageTable = (place, relation) =>
      stageTable(place, { ...relation, columns: withNames(relation.columns, names) });
    const table = rows.kind === 'table' ? rows.table : await withRelation(workspace, rows, stage);
    return (await loadArrow()).planParts(workspace, table);
  },

  writeArrowPart: async (
    session: Session,
    { part, directory }: { part: Part; directory: string },
  ): Promise<WrittenPart> => (await loadArrow()).writePart({ session, directory }, part),
};
