import { isDeepStrictEqual } from 'node:util';
import { bindQuery } from '../../catalog/bind.ts';
import type { StagedChange } from '../../catalog/commit.ts';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { quoteName } from '../../common/sql.ts';
import { checkSqlSize } from '../../guard/size.ts';
import { scanSql, syntaxOf } from '../../guard/tokens.ts';
import { mayShareValues } from '../../iceberg/prune.ts';
import type { Dataset } from '../../registry/datasets.ts';
import { readFiles } from '../../registry/files.ts';
import type { Schema } from '../../schema/fields.ts';
import { idsOf, schemaOf } from '../../schema/fields.ts';
import { nameKey } from '../../schema/names.ts';
import type { FileFacts } from '../../schema/table.ts';
import { totalsOf } from '../../schema/table.ts';
import type { WriteContext } from '../context.ts';
import { queryRows } from '../write/derive.ts';
import { Shipment } from '../write/shipment.ts';
import type { StagedRows } from '../write/stage.ts';
import { stageWhole } from '../write/stage.ts';

type Remainder = Pick<StagedRows, 'files' | 'storing'> & { deleted: number; schema?: Schema };

/** The change that takes out the rows for which `predicate` is true. */
export async function stageDeletion(
  context: WriteContext,
  dataset: Dataset,
  predicate: string,
  call: Call,
): Promise<StagedChange> {
  const { head } = dataset;
  checkBrackets(predicate);
  const {
    deleted,
    files,
    storing,
    schema = schemaOf(head),
  } = await findRemainder(context, dataset, predicate, call).catch((error: unknown) =>
    Promise.reject(inPredicate(error)),
  );
  if (deleted === 0) {
    const hint = /(=|<>)\s*null\b/i.test(predicate) ? ' A comparison with NULL is never true: write IS NULL.' : '';
    return { requires: [], warnings: [`No row matches delete_where, so none was deleted.${hint}`] };
  }
  return {
    requires: [{ kind: 'version', version: head.version }],
    update: { kind: 'version', operation: 'delete', origin: head.origin, parents: [], keepsRows: true, schema, files },
    warnings: [`${deleted} row(s) were deleted. restore_dataset undoes that.`],
    storing,
  };
}

/**
 * Only the engine understands the predicate, and it cannot say where a row lies. So it gives the doomed rows' values in the
 * columns that the predicate names, and a worker finds the files that hold them.
 */
async function findRemainder(
  context: WriteContext,
  dataset: Dataset,
  predicate: string,
  call: Call,
): Promise<Remainder> {
  const { settings, registry, store, workers, engine } = context;
  const { id, name, head } = dataset;
  const words = new Set(scanSql(predicate).tokens.map(({ value }) => nameKey(value)));
  const named = head.columns.filter((column) => words.has(nameKey(column.name)));
  const columns = named.length > 0 ? named : head.columns.slice(0, 1);
  const sql = `SELECT ${columns.map((column) => quoteName(column.name)).join(', ')} ${fromWhere(name, predicate)} = true`;
  const rows = await engine.rows((await bindQuery(context, engine, sql, call)).query, call);
  const directory = await workers.stagingFolder(call);
  const found = await workers.run('writeTable', { rows, directory, previous: schemaOf(head) }, call);
  const deleted = totalsOf(found.files).rowCount;
  if (deleted === 0 || deleted === head.rowCount) return { deleted, files: [] };

  const mayMatch = (file: FileFacts): boolean => found.files.some((other) => mayShareValues(columns, file, other));
  const candidates = (await readFiles(registry.db, head)).filter(mayMatch);
  const fitsHere = !settings.storeUrl || totalsOf(candidates).sizeBytes <= (settings.cacheMb * 2 ** 20) / 2;
  if (fitsHere && isDeepStrictEqual(idsOf(found.columns), idsOf(columns))) {
    const table = {
      ...(await workers.localTable({ columns: head.columns, files: candidates }, call)),
      sizeBytes: head.sizeBytes,
    };
    const doomed = { columns, paths: found.files.map(({ path }) => path) };
    const rewrites = await workers.run('deleteRows', { directory, table, doomed, rowCount: deleted }, call);
    if (rewrites) {
      const shipment = new Shipment(store, id, call);
      return {
        deleted,
        files: { rewrites: shipment.addRewrites(rewrites, candidates), added: [] },
        storing: shipment.send(),
      };
    }
  }
  return keepTheRest(context, dataset, predicate, call);
}

/** The engine writes the whole table again. This is for what values cannot find, such as `random() < 0.1`, and for files too large to fetch. */
async function keepTheRest(context: WriteContext, current: Dataset, predicate: string, call: Call): Promise<Remainder> {
  const target = { id: current.id, name: current.name, current };
  const sql = `SELECT * ${fromWhere(current.name, predicate)} IS DISTINCT FROM true`;
  const { schema, files, storing } = await stageWhole(
    context,
    target,
    (await queryRows(context, sql, target, call)).rows,
    call,
  );
  return { deleted: current.head.rowCount - totalsOf(files).rowCount, files, storing, schema };
}

/** The predicate starts on line 2. */
function fromWhere(name: string, predicate: string): string {
  // Spaces take the place of a leading WHERE, so that an error still points at the right column.
  const condition = predicate.replace(/^(\s*)where(?=[\s("])/i, '$1     ');
  return `FROM ${name.split('.').map(quoteName).join('.')} WHERE (\n${condition}\n)`;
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
