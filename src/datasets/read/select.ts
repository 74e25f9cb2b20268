import { bindQuery, withQueryTimeout } from '../../catalog/bind.ts';
import { openVersion } from '../../catalog/open.ts';
import { followedIn, resolveName } from '../../catalog/resolve.ts';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import type { Parent } from '../../registry/lineage.ts';
import type { RowSource } from '../../workers/rows.ts';
import type { ReadContext } from '../context.ts';
import { staleWarnings } from '../history/stale.ts';

const WHOLE_TABLE = /^\s*select\s*\*\s*from\s+(?:"\w+"\.)?(?:[\w.]+|"[\w.@]+")[\s;]*$/i;

/** A whole dataset, or the result of a query. */
export interface NameOrSql {
  name?: string;
  sql?: string;
  /** Of `name`. By default, the latest. */
  version?: number;
  /** What `sql` may call the schema of the datasets. */
  ownSchema?: string;
  /** For a stream of `sql`: what to call its columns. */
  names?: string[];
}

export interface Selected {
  rows: RowSource;
  /** What a query read. */
  parents: Parent[];
  warnings: string[];
  /** The call to read the rows in. A query's is limited in time. */
  call: Call;
}

export function checkSelection({
  name,
  sql,
  version,
}: NameOrSql): { name: string; version?: number } | { sql: string } {
  if (name !== undefined && sql === undefined) return { name, version };
  if (name === undefined && version !== undefined) {
    throw new CisternError(
      'invalid_argument',
      'version goes with name.',
      'SQL names a version itself, as in "orders@3".',
    );
  }
  if (sql !== undefined && name === undefined) return { sql };
  const hint = 'Pass name for a whole dataset, or sql for the result of a query.';
  throw new CisternError('invalid_argument', 'Exactly one of name and sql is needed.', hint);
}

export async function selectRows(context: ReadContext, given: NameOrSql, untimed: Call): Promise<Selected> {
  const selection = checkSelection(given);
  const named =
    'name' in selection ? await resolveName(context, selection.name, selection.version, untimed) : undefined;
  if (named?.kind === 'dataset') {
    const table = await context.workers.localTable(await openVersion(context, named.version), untimed);
    const warnings = await staleWarnings(context, named.version === named.dataset.head ? [named.dataset] : [], untimed);
    return { rows: { kind: 'table', table }, parents: [], warnings, call: untimed };
  }
  const call = withQueryTimeout(context, untimed);
  const sql = 'sql' in selection ? selection.sql : `SELECT * FROM ${selection.name}`;
  const { query, parents, resolved } = await bindQuery(context, context.engine, sql, call, {
    ownSchema: given.ownSchema,
  });
  const [only] = resolved;
  // An engine would only copy the dataset's own files, and Trino would mix their rows too.
  const rows: RowSource =
    only?.kind === 'dataset' && WHOLE_TABLE.test(sql)
      ? { kind: 'table', table: await context.workers.localTable(await openVersion(context, only.version), call) }
      : await context.engine.rows(query, call);
  return { rows, parents, warnings: await staleWarnings(context, followedIn(resolved), call), call };
}
