import { CisternError } from '../common/errors.ts';
import type { Column, ColumnType } from '../schema/types.ts';
import type { ImportOptions } from './options.ts';
import type { Relation, Workspace } from './relation.ts';

export interface Source {
  /** `records` is a JSON array of objects. `detect` is an upload, which is recognised by its bytes. */
  format: 'records' | 'csv' | 'arrow' | 'detect';
  /** Several only for Parquet. They are never changed, and may have no extension. */
  paths: string[];
}

export interface ReadHints {
  /** The columns of the dataset that is being appended to. */
  existing?: Column[];
  /** Types that the caller demands, by column name. */
  types?: Record<string, ColumnType>;
  options?: ImportOptions;
}

export async function readSource(_workspace: Workspace, source: Source, _hints: ReadHints): Promise<Relation> {
  throw new CisternError('bad_data', `The ${source.format} data could not be read.`, 'Send it in another format.');
}
