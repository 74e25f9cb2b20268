import { bindQuery, withQueryTimeout } from '../../catalog/bind.ts';
import { getDataset } from '../../catalog/find.ts';
import { isTierName } from '../../catalog/tier-tables.ts';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import type { Parent } from '../../registry/lineage.ts';
import type { RowSource } from '../../workers/rows.ts';
import type { ReadContext } from '../context.ts';
import { staleWarnings } from '../history/stale.ts';
import { rowsOf } from './recall.ts';

/** A whole dataset, or the result of a query. */
export interface NameOrSql {
  name?: string;
  sql?: string;
}

export interface Selected {
  rows: RowSource;
  /** What a query read. */
  parents: Parent[];
  warnings: string[];
  /** The call to read the rows in. A query's is limited in time. */
  call: Call;
}

export function checkSelection({ name, sql }: NameOrSql): { name: string } | { sql: string } {
  if (name !== undefined && sql === undefined) return isTierName(name) ? { sql: `SELECT * FROM ${name}` } : { name };
  if (sql !== undefined && name === undefined) return { sql };
  const hint = 'Pass name for a whole dataset, or sql for the result of a query.';
  throw new CisternError('invalid_argument', 'Exactly one of name and sql is needed.', hint);
}

export async function selectRows(context: ReadContext, given: NameOrSql, untimed: Call): Promise<Selected> {
  const selection = checkSelection(given);
  if ('name' in selection) {
    const dataset = await getDataset(context, selection.name, untimed);
    return {
      rows: await rowsOf(context, dataset.head, untimed),
      parents: [],
      warnings: await staleWarnings(context, [dataset], untimed),
      call: untimed,
    };
  }
  const call = withQueryTimeout(context, untimed);
  const { query, parents, followed } = await bindQuery(context, context.engine, selection.sql, call);
  return {
    rows: await context.engine.rows(query, call),
    parents,
    warnings: await staleWarnings(context, followed, call),
    call,
  };
}
