/** Filters as people and models type them. What each should find is worked out here, from plain facts about the rows. */
import { beforeAll, describe, expect, test } from 'vitest';
import type { Agent } from '../support/agent.ts';
import { useCistern } from '../support/server.ts';

const server = useCistern();
const domain = 'sre';
const MINUTE = 60_000;
const DAY = 1440;
const start = Math.floor(Date.now() / 1000) * 1000;
const ago = (minutes) => new Date(start - minutes * MINUTE).toISOString();
const at = (time) => Date.parse(`2026-01-31T${time}Z`);

const FACTS = Array.from({ length: 24 }, (_, n) => ({
  n,
  age: n < 18 ? 1 + 3 * n : [120, 180, 2 * DAY, 3 * DAY, 9 * DAY, 10 * DAY][n - 18],
  service: ['api', 'db', 'web-1'][n % 3],
  level: ['INFO', 'ERROR', 'WARN', 'INFO'][n % 4],
  message: ['Request served', 'Timeout after retry', "Can't connect", 'timeout', 'Disk 90% full'][n % 5],
  ms: [90, 1200, 500, 20.5, 7, 10_000, 499][n % 7],
  budget: [1000, 100][n % 2],
  status: [200, 404, 500, 503, 200][n % 5],
  code: ['007', '7', '70', '0070'][n % 4],
  version: ['1.9.0', '1.10.0', '1.10', '1.1', '2.0.1'][n % 5],
  price: [1.1, 2.5, 10][n % 3],
  ok: n % 3 === 0,
  seen: at('09:00') + (n % 6) * 30 * MINUTE,
  error: n % 8 === 1 ? 'E42' : undefined,
}));

/** The same time in the ways that logs write it. */
function spellTime(ms, n) {
  const shifted = (hours) => new Date(ms + hours * 60 * MINUTE).toISOString().slice(0, 19);
  return [`${shifted(0)}Z`, `${shifted(2)}+02:00`, `${shifted(-8)}.000-0800`, shifted(0).replace('T', ' '), ms][n % 5];
}

function rowOf({ n, age, service, status, ms, seen, ...plain }) {
  return {
    ...plain,
    id: n,
    ts: ago(age),
    [n % 4 === 3 ? 'Service' : 'service']: service,
    ms: n % 4 === 2 ? String(ms) : ms,
    seen: spellTime(seen, n),
    due: '2026-01-31T12:00:00+02:00',
    'user-agent': `curl/${n % 2}`,
    resource: { 'host.name': `h${n % 2}.prod` },
    ...[
      { 'http.response.status_code': status },
      { http: { response: { status_code: status } } },
      { http: { 'response.status_code': status } },
      { 'http.response': { status_code: String(status) } },
      { attributes: { 'http.response.status_code': status } },
      { HTTP: { Response: { Status_Code: status } } },
    ][n % 6],
  };
}

const isApi = (f) => f.service === 'api';
const isError = (f) => f.level === 'ERROR';
const failed = (f) => f.status >= 500;

/** These leave the default window in place. */
const RECENT = [
  ["ms > '500'", (f) => f.ms > 500],
  ["ms >= '500'", (f) => f.ms >= 500],
  ["ms < '100'", (f) => f.ms < 100],
  ["'500' < ms", (f) => f.ms > 500],
  ['500 >= ms', (f) => f.ms <= 500],
  ['ms > "500"', (f) => f.ms > 500],
  ["ms > ' 5e2'", (f) => f.ms > 500],
  ["ms = '1200'", (f) => f.ms === 1200],
  ["ms != '90'", (f) => f.ms !== 90],
  ["ms BETWEEN '90' AND '1200'", (f) => f.ms >= 90 && f.ms <= 1200],
  ["ms NOT BETWEEN '8' AND 500", (f) => f.ms < 8 || f.ms > 500],
  ["ms IN ('90', 1200, '20.50')", (f) => [90, 1200, 20.5].includes(f.ms) && !(f.ms === 20.5 && f.n % 4 === 2)],
  ["NOT ms > '500'", (f) => f.ms <= 500],
  ['ms > budget', (f) => f.ms > f.budget],
  ['ms <= "budget"', (f) => f.ms <= f.budget],
  ["coalesce(ms, 0) > '500'", (f) => f.ms > 500],
  ["length(message) > '9'", (f) => f.message.length > 9],
  ["id > '9'", (f) => f.n > 9],
  ['id IN (1, 10)', (f) => f.n === 1 || f.n === 10],
  ["price = '1.10'", (f) => f.price === 1.1],
  ["price <> '10.00'", (f) => f.price !== 10],
  ["code = '007'", (f) => f.code === '007'],
  ["code = '7'", (f) => f.code === '7'],
  ["code NOT IN ('007', '70')", (f) => !['007', '70'].includes(f.code)],
  ['code = 7', (f) => Number(f.code) === 7],
  ["version = '1.10'", (f) => f.version === '1.10'],
  ["version != '1.1'", (f) => f.version !== '1.1'],
  ["version > '1.9.0'", (f) => ['1.10.0', '1.10', '2.0.1'].includes(f.version)],
  ["version >= '2'", (f) => f.version === '2.0.1'],
  ["level < 'INFO'", isError],
  ["seen > '2026-01-31T10:00:00Z'", (f) => f.seen > at('10:00')],
  ["seen <= '2026-01-31T12:00:00+02:00'", (f) => f.seen <= at('10:00')],
  ["seen = '2026-01-31 09:30'", (f) => f.seen === at('09:30')],
  ["seen != '2026-01-31T01:30:00-08:00'", (f) => f.seen !== at('09:30')],
  ["seen IN ('2026-01-31T09:00:00Z', '2026-01-31 11:00')", (f) => [at('09:00'), at('11:00')].includes(f.seen)],
  ["seen BETWEEN '2026-01-31 09:30' AND '2026-01-31T10:30Z'", (f) => f.seen >= at('09:30') && f.seen <= at('10:30')],
  ["seen < TIMESTAMP '2026-01-31 10:00:00'", (f) => f.seen < at('10:00')],
  [`seen >= ${at('10:00')}`, (f) => f.seen >= at('10:00')],
  ['seen > due', (f) => f.seen > at('10:00')],
  ['seen = due', (f) => f.seen === at('10:00')],
  ['ok', (f) => f.ok],
  ['NOT ok', (f) => !f.ok],
  ['ok = TRUE', (f) => f.ok],
  ["ok = 'true'", (f) => f.ok],
  ["ok = 'False'", (f) => !f.ok],
  ['ok = 1', (f) => f.ok],
  ['ok != 1', (f) => !f.ok],
  ['ok IS FALSE', (f) => !f.ok],
  ["service = 'api'", isApi],
  ["SERVICE='api'", isApi],
  ['"Service" = \'api\'', isApi],
  ["`service` == 'api'", isApi],
  ['Service IS NULL OR ms = 7', (f) => f.ms === 7],
  ["attributes.service = 'api'", isApi],
  ["attributes['service'] = 'api'", isApi],
  ["attributes->>'service' = 'api'", isApi],
  ["attributes ->> '$.ms' > '500'", (f) => f.ms > 500],
  ['service=api', isApi],
  ['service != api', (f) => !isApi(f)],
  ['service IN (api, db)', (f) => f.service !== 'web-1'],
  ['service = "web-1"', (f) => f.service === 'web-1'],
  ['"api" = service', isApi],
  ['level = "ERROR"', isError],
  ['level=ERROR', isError],
  ['level != ERROR', (f) => !isError(f)],
  ['level IN ("ERROR", "WARN")', (f) => f.level !== 'INFO'],
  ['service=api and level="ERROR"', (f) => isApi(f) && isError(f)],
  ["lower(LEVEL) = 'error'", isError],
  ['lower(level) = "error"', isError],
  ['error IS NOT NULL', (f) => f.error],
  ['message LIKE "%retry"', (f) => f.message.endsWith('retry')],
  ['contains(message, "connect")', (f) => f.message.includes('connect')],
  ["Message ILIKE '%timeout%'", (f) => /timeout/i.test(f.message)],
  ["msg = 'timeout'", (f) => f.message === 'timeout'],
  ['message = "Can\'t connect"', (f) => f.message === "Can't connect"],
  ['http.response.status_code >= 500', failed],
  ['"http.response.status_code" >= \'500\'', failed],
  ['attributes.http.response.status_code IN (500, 503)', failed],
  ['attributes."http.response.status_code" = 404', (f) => f.status === 404],
  ["attributes['http.response.status_code'] = '404'", (f) => f.status === 404],
  ['resource.host.name = h1.prod', (f) => f.n % 2 === 1],
  ['"user-agent" = \'curl/0\'', (f) => f.n % 2 === 0],
  [
    "ms = 7 OR service = 'db' AND ms = 90 OR ms = '500'",
    (f) => [7, 500].includes(f.ms) || (f.service === 'db' && f.ms === 90),
  ],
  ['ms != 7 AND NOT ms = 90 AND (ms <> 500 OR ms <> 499)', (f) => ![7, 90].includes(f.ms)],
];

const TIMED = [
  [`ts > '${ago(5 * DAY)}'`, (f) => f.age < 5 * DAY],
  [`TS >= "${ago(180)}"`, (f) => f.age <= 180],
  [`ts < '${ago(DAY)}'`, (f) => f.age > DAY],
  [`'${ago(DAY)}' > ts`, (f) => f.age > DAY],
  [`ts = '${ago(120)}'`, (f) => f.age === 120],
  [`ts BETWEEN '${ago(3 * DAY)}' AND '${ago(120)}'`, (f) => f.age >= 120 && f.age <= 3 * DAY],
  [`NOT ts > '${ago(100)}'`, (f) => f.age >= 100],
  [`ts > '${ago(5)}' OR level = 'ERROR'`, (f) => f.age < 5 || isError(f)],
  ["ts > now() - INTERVAL '7 days' AND service = 'api'", (f) => f.age < 7 * DAY && isApi(f)],
  ['ts > current_timestamp - interval 4 hour', (f) => f.age < 240],
  ["ts < current_date - INTERVAL '5' DAY", (f) => f.age > 6 * DAY],
  [`timestamp > '${ago(150)}'`, (f) => f.age < 150],
  [`@timestamp > '${ago(150)}'`, (f) => f.age < 150],
  [`time > '${ago(150)}'`, (f) => f.age < 150],
  [`ts > ${start / 1000 - 150 * 60}`, (f) => f.age < 150],
  [`ts > '${start - 150 * MINUTE}'`, (f) => f.age < 150],
  [`ts > ${start - 150 * MINUTE}000000`, (f) => f.age < 150],
];

const REFUSED = [
  ["servce = 'api'", 'Did you mean "service"'],
  ['levle IS NULL', 'Did you mean "level"'],
  ['ms > budgte', 'Did you mean "budget"'],
  ['ms != budgt', 'Did you mean "budget"'],
  ["attributes.sevice = 'api'", 'Did you mean "service"'],
  ["host.name = 'h1.prod'", 'Did you mean "resource.host.name"'],
  ["user_agent = 'curl/0'", 'Did you mean "user-agent"'],
  ["ms > '500ms'", 'holds numbers'],
  ['service=web-1', 'single quotes'],
  ['version = 1.9.0', 'single quotes'],
  ['ts > 2026-01-31', 'single quotes'],
  ['error = null', 'IS NULL'],
  ['NULL <> error', 'IS NOT NULL'],
  ["service NOT IN ('api', NULL)", 'IS NULL'],
  ['ts > 2026', 'where a time is needed'],
  ["ts > '1 hour ago'", 'INTERVAL'],
  ["ts LIKE '2026%'", 'Compare times'],
  ['service:api', 'cannot use :'],
  ["service = 'api' && ok", 'AND'],
  ["json_extract_string(attributes, '$.service') = 'api'", 'needs only its name'],
];

let agent: Agent;
beforeAll(async () => {
  agent = await server.agent();
  const rows = FACTS.map(rowOf);
  await agent.call('load_tier', { domain, into: 'events', rows });
  await agent.call('load_tier', { domain, into: 'records', rows: rows.map((row) => ({ ...row, body: 'text' })) });
});

const numbers = ({ rows_preview: rows }) => rows.map(({ id }) => Number(id)).sort((a, b) => a - b);
const search = (filter, args = {}) => agent.call('search_events', { domain, filter, ...args });
const searchRecords = (filter) => agent.call('semantic_search', { domain, query: 'text', k: 50, filter });

function expected(holds, facts = FACTS) {
  const found = facts.filter(holds).map(({ n }) => n);
  // A filter that keeps all or nothing would show little.
  expect(found.length).toBeGreaterThan(0);
  expect(found.length).toBeLessThan(facts.length);
  return found;
}

test.each(RECENT)('%s', async (filter, holds) => {
  const recent = FACTS.filter(({ age }) => age < 60);
  expect(numbers(await search(filter))).toEqual(expected(holds, recent));
});

test.each(TIMED)('sets the window %#', async (filter, holds) => {
  expect(numbers(await search(filter)), filter).toEqual(expected(holds));
});

test.each(REFUSED)('refuses %s', async (filter, advice) => {
  const { code, message, hint } = await agent.failure('search_events', { domain, filter });
  expect(code).toBe('invalid_argument');
  expect(`${message} ${hint}`).toContain(advice);
});

test('records are filtered as events are', async () => {
  for (const [filter, holds] of [...RECENT, ...TIMED].filter((_, index) => index % 6 === 0)) {
    expect(numbers(await searchRecords(filter)), filter).toEqual(expected(holds));
  }
  expect((await searchRecords('region IS NULL')).insights[0]).toContain('No row of this domain has the name "region"');
  const typo = await agent.failure('semantic_search', { domain, query: 'text', filter: "titel = 'x'" });
  expect(typo.hint).toContain('Did you mean "title"');
});

test('a name that no row has yet is NULL, and the reply says so first', async () => {
  const { row_count, insights } = await search('service_tier IS NULL');
  expect(row_count).toBe(18);
  expect(insights[0]).toMatch(/^No row of this domain has the name "service_tier".*nearest.*"service"/);
  expect((await search('level = "ERROR"')).insights[0]).toContain('"ERROR" was read as text');
});

test('a name that one old row of many has is known, and the exact spelling comes first', async () => {
  const rare = { domain: 'rare' };
  const rows = Array.from({ length: 2000 }, (_, id) => ({ id, ts: ago(50 - id / 100) }));
  Object.assign(rows[1500], { Größe: 1, State: 'upper', state: 'lower', a: '007', b: '7', c: 7 });
  await agent.call('load_tier', { ...rare, into: 'events', rows });
  for (const filter of ['GRÖßE = 1', "state = 'lower' AND State = 'upper'", 'a != b AND b = c']) {
    const reply = await search(filter, rare);
    expect([numbers(reply), reply.insights], filter).toEqual([[1500], ['1 event(s) match in the last 60 minutes.']]);
  }
});

test('a window that the caller gives holds beside a filter on ts', async () => {
  const reply = await search(`ts < '${ago(100)}'`, { window_minutes: 200 });
  expect(numbers(reply)).toEqual([18, 19]);
  expect(reply.insights[0]).toContain('Pass no window_minutes');
});

test("text that only mentions user_id does not open users' memories", async () => {
  await agent.call('add_memory', { user_id: 'ada', content: 'likes tea' });
  const ask = async (filter) =>
    (await agent.call('semantic_search', { domain: 'conversation', query: 'tea', filter })).row_count;
  expect([await ask("body != 'user_id'"), await ask('USER_ID = ada')]).toEqual([0, 1]);
});

test('a case is made only by a filter that finds something, so a mistake leaves its id free', async () => {
  const args = { domain, title: 'Last week', case_id: 'c1' };
  for (const [filter, code] of [
    ["servce = 'api'", 'invalid_argument'],
    ['region IS NULL', 'invalid_argument'],
    ["service = 'apii'", 'not_found'],
    ["ts < '2001-01-01'", 'not_found'],
  ]) {
    expect((await agent.failure('create_case', { ...args, filter })).code, filter).toBe(code);
  }
  const made = await agent.call('create_case', { ...args, filter: `ts < '${ago(DAY)}' AND SERVICE != db` });
  expect(numbers(made)).toEqual(expected((f) => f.age > DAY && f.service !== 'db'));
});

describe('a filter as long as is allowed', () => {
  const chain = (count, junction, term) => Array.from({ length: count }, (_, index) => term(index)).join(junction);
  test.each([
    ['equalities', chain(600, ' OR ', (index) => `ms=${index}`), (f) => Number.isInteger(f.ms) && f.ms < 600],
    ['orderings', chain(600, ' AND ', (index) => `ms>'${index}'`), (f) => f.ms > 599],
    ['patterns', chain(450, ' OR ', (index) => `code LIKE '${index}_'`), (f) => f.code === '70'],
  ])('of %s finds its rows', async (_, filter, holds) => {
    expect(numbers(await search(filter, { window_minutes: 1e6 }))).toEqual(expected(holds));
  });
});

test('text that spells a number with a plus, or with no digit before its point, is that number', async () => {
  const rows = ['+5', '-5', '5', '+2.5', '.5', '-.5', '+', '.'].map((delta, id) => ({ id, message: 'moved', delta }));
  await agent.call('load_tier', { domain: 'signed', into: 'events', rows });
  const found = async (filter) => numbers(await search(filter, { domain: 'signed' }));
  expect(await found('delta > 0')).toEqual([0, 2, 3, 4]);
  expect(await found('delta <= 0')).toEqual([1, 5]);
  expect(await found('delta = 5')).toEqual([0, 2]);
});
