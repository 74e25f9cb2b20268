import { afterAll, beforeAll } from 'vitest';
import { CisternError } from '../../src/common/errors.ts';
import { TrinoParser } from '../../src/engines/trino/parser/parser.ts';
import { readDuckdbFacts } from '../../src/guard/duckdb/read-facts.ts';
import { judge, refuseSystemTable } from '../../src/guard/policy.ts';
import { checkSqlSize } from '../../src/guard/size.ts';
import { openWorkspace } from '../support/workspace.ts';

/** The whole guard over one front end, for a caller who may use the schemas `scratch` and `ref_market`. */
function guardOver(factsOf) {
  const requestsOf = async (sql: string) => {
    checkSqlSize(sql);
    const facts = await factsOf(sql);
    const requests = judge(facts, ['scratch', 'ref_market']);
    for (const { name } of requests) refuseSystemTable(facts.dialect, name);
    return requests;
  };
  const tablesOf = async (sql: string) =>
    (await requestsOf(sql)).map(({ schema, name }) => (schema ? `${schema}.${name}` : name)).sort();
  const errorOf = async (sql: string) => {
    try {
      await requestsOf(sql);
      return undefined;
    } catch (error) {
      if (error instanceof CisternError) return error.toJSON();
      throw error;
    }
  };
  return { factsOf, requestsOf, tablesOf, errorOf };
}

/** The guard for DuckDB, over one session. */
export function useGuard() {
  let workspace: Awaited<ReturnType<typeof openWorkspace>>;
  beforeAll(async () => {
    workspace = await openWorkspace();
  });
  afterAll(() => workspace.close());
  return {
    ...guardOver((sql: string) => readDuckdbFacts(workspace.session, sql)),
    session: () => workspace.session,
    folder: () => workspace.directory,
  };
}

/** The guard for Trino, which needs no Trino. */
export function useTrinoGuard() {
  // A busy machine must not turn an answer into a limit.
  const parser = new TrinoParser({ seconds: 100 });
  afterAll(() => parser.close());
  return guardOver((sql: string) => parser.readFacts(sql, new AbortController().signal));
}
