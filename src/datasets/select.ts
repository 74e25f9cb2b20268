import type { Call } from '../common/call.ts';
import { CisternError } from '../common/errors.ts';
import type { Rows } from '../engines/duckdb/rows.ts';
import { bindQuery, withQueryTimeout } from './bind.ts';
import { getDataset } from './find.ts';
import { rowsOf } from './read.ts';
import type { Services } from './services.ts';

/** A whole dataset, or the result of a query. */
export interface Selection {
  name?: string;
  sql?: string;
}

export interface Selected {
  rows: Rows;
  datasetIds: string[];
  /** The call to read the rows in. A query's is limited in time. */
  call: Call;
}

export async function selectRows(services: Services, { name, sql }: Selection, untimed: Call): Promise<Selected> {
  if (name !== undefined && sql === undefined) {
    const dataset = await getDataset(services, name, untimed);
    return { rows: await rowsOf(services, dataset.head, untimed), datasetIds: [dataset.id], call: untimed };
  }
  if (sql !== undefined && name === undefined) {
    const call = withQueryTimeout(services, untimed);
    const { query, parents } = await bindQuery(services, sql, call);
    return { rows: await services.engine.rows(query, call), datasetIds: parents.flatMap(({ id }) => id ?? []), call };
  }
  const hint = 'Pass name for a whole dataset, or sql for the result of a query.';
  throw new CisternError('invalid_argument', 'Exactly one of name and sql is needed.', hint);
}
