import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { quoteName, quoteText } from '../../common/sql.ts';
import type { Relation, RelationColumn, Workspace } from '../../ingest/relation.ts';
import { cellSql, jsonSql } from '../../schema/values-sql.ts';
import type { ExportFormat } from './formats.ts';

export interface ExportTarget {
  format: ExportFormat;
  escapeFormulas: boolean;
}

export interface ExportedFile {
  path: string;
  rowCount: number;
  sizeBytes: number;
  warnings: string[];
}

/** Text that a spreadsheet would run. A plain negative number is not one. */
const FORMULA = /^[=+\-@\t\r]/;
const PLAIN_NUMBER = /^-[0-9]+(\.[0-9]+)?$/;

export async function writeExport(
  workspace: Workspace,
  relation: Relation,
  target: ExportTarget,
): Promise<ExportedFile> {
  const { session } = workspace;
  const path = join(workspace.directory, `export.${target.format}`);
  const warnings = [...relation.warnings];

  /** Values are spelled in an outer query, so that each is computed once however often its spelling names it. */
  const copy = async (
    spell: (column: RelationColumn) => { sql: string; name: string },
    options: string,
  ): Promise<number> => {
    const inner = relation.columns.map((column, index) => `${column.sql} AS v${index}`);
    const outer = relation.columns
      .map((column, index) => spell({ ...column, sql: `exported.v${index}` }))
      .map(({ sql, name }) => `${sql} AS ${quoteName(name)}`);
    const select = `SELECT ${outer.join(', ')} FROM (SELECT ${inner.join(', ')} FROM ${relation.from}) AS exported`;
    const rows = await session.rows(`COPY (${select}) TO ${quoteText(path)} (${options})`);
    return Number(rows[0]?.[0]);
  };

  const copyEscapedCsv = async (): Promise<number> => {
    // A sequence counts the escaped cells in the same pass that writes them.
    await session.run('CREATE OR REPLACE TEMP SEQUENCE escaped_cells');
    const rowCount = await copy(escapedCell, 'FORMAT csv');
    const counted = await session.rows("SELECT nextval('escaped_cells') - 1");
    const escaped = Number(counted[0]?.[0]) + relation.columns.filter(({ name }) => isFormula(name)).length;
    if (escaped > 0) {
      warnings.push(
        `${escaped} cell(s) start like a spreadsheet formula and were escaped with a leading '. Pass options.escape_formulas false to keep them as they are.`,
      );
    }
    return rowCount;
  };

  const writers: Record<ExportFormat, () => Promise<number>> = {
    parquet: () => copy((column) => column, 'FORMAT parquet'),
    json: () => copy(jsonCell, 'FORMAT json, ARRAY true'),
    ndjson: () => copy(jsonCell, 'FORMAT json'),
    csv: () =>
      target.escapeFormulas
        ? copyEscapedCsv()
        : copy(({ name, sql, type }) => ({ name, sql: cellSql(sql, type) }), 'FORMAT csv'),
    // These two load libraries that most workers never need.
    arrow: async () => (await import('../arrow/file.ts')).writeArrowFile(workspace, relation, path),
    xlsx: async () => {
      const written = await (await import('./xlsx/write.ts')).writeXlsx(workspace, relation, path);
      warnings.push(...written.warnings);
      return written.rowCount;
    },
  };
  const rowCount = await writers[target.format]();
  return { path, rowCount, sizeBytes: (await stat(path)).size, warnings };
}

function jsonCell({ name, sql, type }: RelationColumn): { sql: string; name: string } {
  return { name, sql: jsonSql(sql, type) };
}

function isFormula(text: string): boolean {
  return FORMULA.test(text) && !PLAIN_NUMBER.test(text);
}

function escapedCell({ name, sql, type }: RelationColumn): { sql: string; name: string } {
  const matches = (pattern: RegExp): string => `regexp_matches(${sql}, ${quoteText(pattern.source)})`;
  // Every formula starts below "A", and that comparison is far cheaper than a pattern.
  const formula = `${sql} < 'A' AND ${matches(FORMULA)} AND NOT ${matches(PLAIN_NUMBER)}`;
  const escaped = `CASE WHEN ${formula} THEN CASE WHEN nextval('escaped_cells') > 0 THEN '''' || ${sql} END ELSE ${sql} END`;
  return { name: isFormula(name) ? `'${name}` : name, sql: type.kind === 'varchar' ? escaped : cellSql(sql, type) };
}
