import { totalsOf } from '../../catalog/metadata.ts';
import type { Change } from '../../catalog/publish.ts';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { quoteName } from '../../common/sql.ts';
import { checkSqlSize } from '../../guard/size.ts';
import { scanSql, syntaxOf } from '../../guard/tokens.ts';
import type { Dataset } from '../../registry/datasets.ts';
import type { WriteContext } from '../context.ts';
import { queryRows } from '../write/derive.ts';
import { writeRows } from '../write/stage.ts';
import { onTopOf } from '../write/store-rows.ts';

/** The dataset without the rows for which `predicate` is true, or nothing when there are none. */
export async function draftDeletion(
  context: WriteContext,
  dataset: Dataset,
  predicate: string,
  call: Call,
): Promise<Change | undefined> {
  const { id, name, head } = dataset;
  checkBrackets(predicate);
  // Spaces take its place, so that an error still points at the right column.
  const condition = predicate.replace(/^(\s*)where(?=[\s("])/i, '$1     ');
  const sql = `SELECT * FROM ${name.split('.').map(quoteName).join('.')} WHERE (\n${condition}\n) IS DISTINCT FROM true`;
  const { files } = await queryRows(context, sql, { id, name }, call)
    .then(({ rows }) => writeRows(context, id, { rows }, call))
    .catch((error: unknown) => Promise.reject(inPredicate(error)));
  const deleted = head.rowCount - totalsOf(files).rowCount;
  if (deleted === 0) return undefined;
  return onTopOf(context, dataset, {
    operation: 'delete',
    origin: { source: head.source, sourceRef: head.sourceRef, sql: null, dialect: null, reproducible: false },
    parents: [],
    columns: head.columns,
    files: () => files,
    continuesTable: false,
    labels: () => ({}),
    warnings: [`${deleted} row(s) were deleted. restore_dataset undoes that.`],
  });
}

/** The guard judges the whole query. This keeps the predicate from becoming any other part of it. */
function checkBrackets(predicate: string): void {
  checkSqlSize(predicate);
  let depth = 0;
  for (const token of scanSql(predicate).tokens) {
    if (depth >= 0) depth += { '(': 1, ')': -1 }[syntaxOf(token)] ?? 0;
  }
  if (depth === 0) return;
  const hint = "Pass one condition, as in status = 'void' AND amount < 10.";
  throw new CisternError('sql_refused', 'The brackets of delete_where do not match.', hint);
}

function inPredicate(error: unknown): unknown {
  if (!(error instanceof CisternError) || error.code !== 'sql_error') return error;
  const message = error.message.replace(
    / at line (\d+)/,
    (_, line) => ` in delete_where at line ${Math.max(1, line - 1)}`,
  );
  return new CisternError(error.code, message, error.hint);
}
