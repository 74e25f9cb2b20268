import { afterAll, beforeAll, expect, test } from 'vitest';
import { TIER_VIEWS } from '../../src/catalog/tier-tables.ts';
import { sliceOf } from '../../src/engines/duckdb/slice.ts';
import { readDuckdbFacts } from '../../src/guard/duckdb/read-facts.ts';
import { openWorkspace } from '../support/workspace.ts';

const EVENTS = {
  name: 'hot.events',
  database: 'd',
  table: 'v',
  columns: TIER_VIEWS['hot.events'].columns,
  tenantKey: '7',
};
const ALL = 'domain,ts,id,message,attributes';

let workspace: Awaited<ReturnType<typeof openWorkspace>>;
beforeAll(async () => {
  workspace = await openWorkspace();
});
afterAll(() => workspace.close());

test.each([
  [
    "SELECT message FROM hot.events WHERE domain = 'a' AND ts > '1970-01-01 00:00:01.5'",
    'domain,ts,message',
    " AND t.`domain` IN ('a') AND t.`ts` > 1500000",
  ],
  [
    "SELECT * FROM owners JOIN hot.events evt ON true WHERE evt.id IN ('a', 'b') AND owners.id = 'c'",
    ALL,
    " AND t.`id` IN ('a', 'b')",
  ],
  ["SELECT evt FROM hot.events evt WHERE domain = 'a' OR id = 'b'", ALL, ''],
  ["SELECT message FROM owners LEFT JOIN hot.events ON true WHERE message = 'a'", 'message', ''],
  ["SELECT message FROM hot.events POSITIONAL JOIN owners WHERE message = 'a'", 'message', ''],
  ["SELECT message FROM hot.events WHERE message = 'a' COLLATE nocase AND message = 5", 'message', ''],
  ["FROM hot.events WHERE ts > TIMESTAMPTZ '2024-01-01 00:00:00+02'", ALL, ''],
  ['SELECT 1 FROM hot.events NATURAL JOIN owners', ALL, ''],
  ['SELECT message.upper() FROM hot.events', 'message', ''],
])('%s', async (query, columns, conditions) => {
  const slice = sliceOf(EVENTS, (await readDuckdbFacts(workspace.session, query)).needs);
  expect(slice.columns.map(({ name }) => name).join()).toBe(columns);
  expect(slice.sql.split(' WHERE ')[1]).toBe(`t.tenant = 7${conditions}`);
});
