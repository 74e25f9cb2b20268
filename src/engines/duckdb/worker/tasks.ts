import { readDuckdbFacts } from '../../../guard/duckdb/read-facts.ts';
import type { SqlFacts } from '../../../guard/facts.ts';
import { writeTable } from '../../../ingest/write.ts';
import type { LocalTable, StagedTable } from '../../../schema/table.ts';
import { type ExportedFile, type ExportTarget, writeExport } from '../../../transfer/export/write.ts';
import type { Preview, Window } from '../../engine.ts';
import type { QueryRows, Rows, TableRows } from '../rows.ts';
import { previewRows } from './preview.ts';
import { withRelation } from './relations.ts';
import type { Session } from './session.ts';

interface Staging {
  rows: Rows;
  directory: string;
}

/** All that a worker can be asked to do. */
export const TASKS = {
  readFacts: (session: Session, { sql }: { sql: string }): Promise<SqlFacts> => readDuckdbFacts(session, sql),

  preview: (session: Session, { rows, window }: { rows: QueryRows | TableRows; window: Window }): Promise<Preview> =>
    previewRows(session, rows, window),

  /** With `base`, the rows are appended to it. */
  writeTable: (session: Session, { rows, directory, base }: Staging & { base?: LocalTable }): Promise<StagedTable> =>
    withRelation({ session, directory }, rows, (workspace, relation) => writeTable(workspace, relation, base)),

  writeExport: (
    session: Session,
    { rows, directory, target }: Staging & { target: ExportTarget },
  ): Promise<ExportedFile> =>
    withRelation({ session, directory }, rows, (workspace, relation) => writeExport(workspace, relation, target)),
};
