import { type Call, withDeadline } from '../common/call.ts';
import { CisternError } from '../common/errors.ts';
import type { BoundQuery } from '../engines/engine.ts';
import { DIALECT_NAMES, type SqlFacts } from '../guard/facts.ts';
import { judge, refuseSystemTable, type TableRequest } from '../guard/policy.ts';
import { checkSqlSize } from '../guard/size.ts';
import { findDatasets } from '../registry/datasets.ts';
import type { Parent } from '../registry/lineage.ts';
import { getVersion, noSuchDataset, stateOf } from './find.ts';
import { referenceState } from './reference/read.ts';
import { sharedTables } from './reference/schemas.ts';
import type { Services } from './services.ts';

export interface Binding {
  query: BoundQuery;
  /** Exactly the versions that the query will read. */
  parents: Parent[];
}

/** The same call, ended when a caller's SQL has had its time. */
export function withQueryTimeout({ settings }: Services, call: Call): Call {
  const seconds = settings.queryTimeoutSeconds;
  const hint = 'Filter earlier, check that each join has a condition, or work in steps with derive_dataset.';
  return withDeadline(
    call,
    seconds,
    () => new CisternError('timeout', `The query was stopped after ${seconds} s.`, hint),
  );
}

/** Passes a caller's SQL through the guard, and resolves each of its names once. */
export async function bindQuery(services: Services, sql: string, call: Call): Promise<Binding> {
  const facts = await readFacts(services, sql, call);
  const qualified = facts.tables.some(({ parts }) => parts.length > 1);
  const shared = qualified ? await sharedTables(services) : [];
  const requests = judge(facts, [...new Set(shared.map(({ namespace }) => namespace))]);
  const own = requests.filter(({ schema }) => schema === undefined);
  const datasets = await findDatasets(services.registry.db, call.tenant.id, own.map(nameOf));
  const binding: Binding = { query: { sql, facts, tables: [] }, parents: [] };
  for (const request of requests) {
    const name = nameOf(request);
    if (!own.includes(request)) {
      binding.query.tables.push({ request, state: await referenceState(services, shared, request, facts.dialect) });
      binding.parents.push({ writtenName: name, id: null, version: null, pinned: true });
      continue;
    }
    const dataset = datasets.find((found) => found.name === name);
    if (!dataset) throw await unknownTable(services, name, call);
    const version = await getVersion(services, dataset, request.version);
    const pinned = request.version !== undefined;
    binding.query.tables.push({ request, state: await stateOf(services, version) });
    binding.parents.push({
      writtenName: pinned ? `${name}@${request.version}` : name,
      id: dataset.id,
      version: version.version,
      pinned,
    });
  }
  return binding;
}

function nameOf({ schema, name }: TableRequest): string {
  return schema === undefined ? name : `${schema}.${name}`;
}

async function readFacts({ engine, caches }: Services, sql: string, call: Call): Promise<SqlFacts> {
  const key = `${call.tenant.id} ${engine.dialect} ${sql}`;
  let facts = caches.facts.get(key);
  if (!facts) {
    checkSqlSize(sql);
    facts = await engine.readFacts(sql, call);
    caches.facts.set(key, facts);
  }
  return facts;
}

async function unknownTable(services: Services, name: string, call: Call): Promise<CisternError> {
  const { dialect } = services.engine;
  refuseSystemTable(dialect, name);
  const { code, hint } = await noSuchDataset(services, name, call);
  return new CisternError(code, `${DIALECT_NAMES[dialect]} SQL error: there is no dataset "${name}".`, hint);
}
