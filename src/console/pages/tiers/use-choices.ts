import { callTool } from '../../api/tools.ts';
import { type Load, useLoad } from '../../hooks/use-load.ts';

/**
 * What there is to choose from, by SQL over a tier table. It is null where that cannot be told, as when the datasets
 * toolset is off. The user then types a name, and the tier's own tool reports any fault.
 */
export function useChoices<Row extends unknown[]>(sql: string): Load<Row[] | null> {
  return useLoad(
    (signal) =>
      callTool<{ rows: Row[] }>('query_memory', { sql, limit: 1000 }, { signal }).then(
        ({ rows }) => rows,
        () => null,
      ),
    [sql],
  );
}
