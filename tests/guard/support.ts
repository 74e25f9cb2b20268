import { readFileSync } from 'node:fs';
import { afterAll, beforeAll } from 'vitest';
import { CisternError } from '../../src/common/errors.ts';
import { readDuckdbFacts } from '../../src/guard/duckdb/read-facts.ts';
import { judge, refuseSystemTable } from '../../src/guard/policy.ts';
import { checkSqlSize } from '../../src/guard/size.ts';
import { openWorkspace } from '../support/workspace.ts';

export function readCases(file: string) {
  const text = readFileSync(new URL(`../fixtures/sql/${file}`, import.meta.url), 'utf8');
  return text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** The whole guard over one session, for a caller who may use the schema `scratch`. */
export function useGuard() {
  let workspace: Awaited<ReturnType<typeof openWorkspace>>;
  beforeAll(async () => {
    workspace = await openWorkspace();
  });
  afterAll(() => workspace.close());

  const factsOf = (sql: string) => readDuckdbFacts(workspace.session, sql);
  const requestsOf = async (sql: string) => {
    checkSqlSize(sql);
    const requests = judge(await factsOf(sql), ['scratch']);
    for (const { name } of requests) refuseSystemTable('duckdb', name);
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
  return {
    factsOf,
    requestsOf,
    tablesOf,
    errorOf,
    session: () => workspace.session,
    folder: () => workspace.directory,
  };
}
