import { checkAllowed } from '../common/access.ts';
import { type Call, withDeadline } from '../common/call.ts';
import type { Dialect } from '../common/dialect.ts';
import { DIALECT_NAMES } from '../common/dialect.ts';
import { CisternError } from '../common/errors.ts';
import { type BoundQuery, type Engine, type LiveTable, writtenName } from '../engines/engine.ts';
import type { SqlFacts } from '../guard/facts.ts';
import { foldName } from '../guard/names.ts';
import { judge, refuseSystemTable, type TableRequest } from '../guard/policy.ts';
import { checkSqlSize } from '../guard/size.ts';
import { type Dataset, findDatasets, findDatasetsById } from '../registry/datasets.ts';
import type { Parent } from '../registry/lineage.ts';
import type { CatalogContext } from './context.ts';
import { getVersion, noSuchDataset, stateOf } from './find.ts';
import { liveReferenceTables, referenceDatabases } from './reference/clickhouse.ts';
import { referenceState } from './reference/read.ts';
import { isReferenceSchema, referenceTables } from './reference/schemas.ts';
import { SCRATCH } from './scratch.ts';
import { isTierName, TIER_SCHEMAS, tierTable } from './tier-tables.ts';

export interface Binding {
  query: BoundQuery;
  /** Exactly the versions that the query will read. */
  parents: Parent[];
  /** The latest versions that it reads, some of which may be stale. */
  followed: Dataset[];
}

export interface BindOptions {
  /** What the names meant when this SQL last ran. They mean the same datasets again, whatever those are called now. */
  recorded?: Parent[];
}

/** The same call, ended when a caller's SQL has had its time. */
export function withQueryTimeout({ settings }: CatalogContext, call: Call): Call {
  const seconds = settings.queryTimeoutSeconds;
  const hint = 'Filter earlier, check that each join has a condition, or work in steps with derive_dataset.';
  return withDeadline(
    call,
    seconds,
    () => new CisternError('timeout', `The query was stopped after ${seconds} s.`, hint),
  );
}

/** Passes a caller's SQL through the guard, and resolves each of its names once. */
export async function bindQuery(
  context: CatalogContext,
  engine: Engine,
  sql: string,
  call: Call,
  { recorded }: BindOptions = {},
): Promise<Binding> {
  const { db } = context.registry;
  const facts = await readFacts(context, engine, sql, call);
  const qualified = facts.tables.some(({ parts }) => parts.length > 1);
  const shared = qualified ? await referenceTables(context) : [];
  const liveSchemas = [...TIER_SCHEMAS, ...referenceDatabases(context)];
  // A shared schema that has lost its last table is no more closed than before.
  const named = facts.tables.flatMap(({ parts }) => parts.slice(0, -1).map(foldName));
  const referenceSchemas = [
    ...shared.map(({ namespace }) => namespace),
    ...named.filter((schema) => isReferenceSchema(context.settings, schema)),
  ];
  const requests = judge(facts, [SCRATCH, ...liveSchemas, ...new Set(referenceSchemas)]);
  const own = requests.filter(({ schema = SCRATCH }) => schema === SCRATCH);
  const datasets = await (recorded
    ? findDatasetsById(
        db,
        call.tenant.id,
        recorded.flatMap(({ id }) => id ?? []),
      )
    : findDatasets(db, call.tenant.id, own.map(nameOf)));

  const [tables, parents, stale] = [[] as BoundQuery['tables'], [] as Parent[], [] as Dataset[]];
  for (const request of requests) {
    const written = writtenName(request);
    if (!recorded || !own.includes(request)) checkAllowed(call.caller, nameOf(request));
    if (!own.includes(request)) {
      const isLive = liveSchemas.includes(request.schema ?? '');
      const state = isLive
        ? liveTable(context, request, call)
        : referenceState(context, shared, request, facts.dialect);
      tables.push({ request, state: await state });
      parents.push({ writtenName: written, id: null, version: null, pinned: true, role: 'read' });
      continue;
    }
    const earlier = recorded?.find((parent) => parent.writtenName === written);
    const dataset = datasets.find(({ id, name, forgottenAt }) =>
      recorded ? id === earlier?.id && forgottenAt === null : name === nameOf(request),
    );
    if (!dataset) throw await unknownTable(context, engine.dialect, nameOf(request), call);
    checkAllowed(call.caller, dataset.name, 'A source');
    const number = earlier?.pinned ? (earlier.version ?? undefined) : request.version;
    const version = await getVersion(context, dataset, number, call);
    tables.push({ request, state: await stateOf(context, version) });
    parents.push({
      writtenName: written,
      id: dataset.id,
      version: version.version,
      pinned: number !== undefined,
      role: 'read',
    });
    if (number === undefined) stale.push(dataset);
  }
  return { query: { sql, facts, tables }, parents, followed: stale };
}

async function liveTable(context: CatalogContext, request: TableRequest, call: Call): Promise<LiveTable> {
  const written = writtenName(request);
  if (isTierName(written)) return tierTable(context, written, call);
  const table = (await liveReferenceTables(context, [request.schema ?? ''])).find(({ name }) => name === written);
  if (table) return table;
  throw new CisternError(
    'not_found',
    `There is no table "${written}".`,
    'discover_reference_data lists the shared ones.',
  );
}

function nameOf({ schema, name }: TableRequest): string {
  return writtenName({ schema, name });
}

async function readFacts({ caches }: CatalogContext, engine: Engine, sql: string, call: Call): Promise<SqlFacts> {
  const key = `${call.tenant.id} ${engine.dialect} ${sql}`;
  let facts = caches.facts.get(key);
  if (!facts) {
    checkSqlSize(sql);
    facts = await engine.readFacts(sql, call);
    caches.facts.set(key, facts);
  }
  return facts;
}

async function unknownTable(
  context: CatalogContext,
  dialect: Dialect,
  name: string,
  call: Call,
): Promise<CisternError> {
  refuseSystemTable(dialect, name);
  const { code, hint } = await noSuchDataset(context, name, call);
  return new CisternError(code, `${DIALECT_NAMES[dialect]} SQL error: there is no dataset "${name}".`, hint);
}
