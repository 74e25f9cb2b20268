import type { Preview } from '../../../formats/preview/page.ts';
import { ApiError } from '../../api/errors.ts';
import { callTool } from '../../api/tools.ts';

export type Choices<Row> = Pick<Preview, 'next_offset' | 'result_id'> & { rows: Row[] };

export interface ChoicesQuery {
  sql: string;
  limit: number;
  offset?: number;
  result_id?: string;
}

/**
 * What there is to choose from, by SQL over a tier table. It is null where that cannot be told, as when the datasets
 * toolset is off. The user then types a name, and the tier's own tool reports any fault.
 */
export function readChoices<Row>(query: ChoicesQuery, signal: AbortSignal): Promise<Choices<Row> | null> {
  const reading = callTool<Choices<Row>>('query_memory', query, { signal });
  return query.offset ? reading : reading.catch(nullIfRefused);
}

export function nullIfRefused(error: unknown): null {
  if (error instanceof ApiError && !error.passing) return null;
  throw error;
}
