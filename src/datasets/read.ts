import type { Call } from '../common/call.ts';
import { takeWithin } from '../common/json.ts';
import type { TableRows } from '../engines/duckdb/rows.ts';
import { fetchSlice } from '../engines/duckdb/slice.ts';
import type { ColumnProfile, Preview, Window } from '../engines/engine.ts';
import { buildPreview } from '../engines/preview.ts';
import type { Dataset } from '../registry/datasets.ts';
import { readProfile, saveProfile, type Version } from '../registry/versions.ts';
import { type Binding, bindQuery, staleWarnings, withQueryTimeout } from './bind.ts';
import { type ColumnReply, DESCRIPTION_BYTES, describeColumns, moreColumns } from './describe.ts';
import { getDataset, getVersion, stateOf } from './find.ts';
import { describeTierTable } from './live/describe.ts';
import { isTierName, tierTable } from './live/tier-tables.ts';
import type { Services } from './services.ts';

const MAX_PREVIEW_ROWS = 1000;

export interface QueryRequest extends Window {
  sql: string;
  explain?: boolean;
}

export async function query(
  services: Services,
  request: QueryRequest,
  untimed: Call,
): Promise<Preview & { cached: boolean }> {
  const { engine, caches } = services;
  const call = withQueryTimeout(services, untimed);
  const binding = await bindQuery(services, request.sql, call);
  const key = resultKey(binding, request, call);
  const cached = key && caches.results?.get(key);
  const preview =
    cached ||
    (await withinCap(request, async (window) => {
      if (!request.explain) return engine.preview(binding.query, window, call);
      const lines = (await engine.explain(binding.query, call)).slice(window.offset).map((line) => [line]);
      return buildPreview([{ name: 'plan', type: 'varchar' }], lines, window);
    }));
  if (key && !cached) caches.results?.set(key, preview);
  return { ...preview, warnings: [...preview.warnings, ...binding.warnings], cached: Boolean(cached) };
}

/** Versions never change, so a result under this key is never out of date. Any other table may, and has no key. */
function resultKey({ query: { facts }, parents }: Binding, request: QueryRequest, call: Call): string | undefined {
  if (request.explain || facts.volatile || parents.some(({ id }) => id === null)) return undefined;
  const versions = parents.map(({ id, version }) => `${id}@${version}`);
  return [call.tenant.id, request.limit, request.offset, ...versions, '\n', request.sql].join(' ');
}

export interface RecallRequest extends Window {
  name: string;
  mode: 'preview' | 'schema' | 'stats';
  version?: number;
}

type SchemaReply = { schema: ColumnReply[]; truncated: boolean; warnings: string[] };
type StatsReply = SchemaReply & { row_count: number; profile: ColumnProfile[] };

export async function recall(
  services: Services,
  request: RecallRequest,
  call: Call,
): Promise<Preview | SchemaReply | StatsReply> {
  if (isTierName(request.name)) return recallTier(services, request, call);
  const dataset = await getDataset(services, request.name, call);
  const version = await getVersion(services, dataset, request.version);
  if (request.mode === 'schema') return schemaOf(dataset, version, request.offset);
  const preview = async (window: Window): Promise<Preview> =>
    services.workers.run('preview', { rows: await rowsOf(services, version, call), window }, call);
  const reply = await (request.mode === 'stats'
    ? statsOf(services, dataset, version, request.offset, call)
    : withinCap(request, preview));
  return { ...reply, warnings: [...reply.warnings, ...staleWarnings(version === dataset.head ? [dataset] : [])] };
}

async function recallTier(
  services: Services,
  request: RecallRequest,
  call: Call,
): Promise<Preview | SchemaReply | StatsReply> {
  const { name, mode, version } = request;
  const { schema, row_count } = await describeTierTable(services, version ? `${name}@${version}` : name, call);
  if (mode === 'preview') return query(services, { ...request, sql: `SELECT * FROM ${name}` }, call);
  const reply = { schema, truncated: false, warnings: [] };
  if (mode === 'schema') return reply;
  const { workers, tiers } = services;
  const table = await fetchSlice(
    tiers,
    await tierTable(services, name, call),
    undefined,
    await workers.stagingFolder(call),
    call,
  );
  const profile = await workers.run(
    'profile',
    { table, indexes: [...schema.keys()] },
    withQueryTimeout(services, call),
  );
  return { row_count, ...reply, profile: Object.values(profile) };
}

/** A whole version, straight from its files: no engine is asked. */
export async function rowsOf(services: Services, version: Version, call: Call): Promise<TableRows> {
  return { kind: 'table', table: await services.workers.localTable(await stateOf(services, version), call) };
}

function schemaOf(dataset: Dataset, { columns }: Version, offset: number): SchemaReply {
  const schema = takeWithin(describeColumns(dataset, columns.slice(offset)), DESCRIPTION_BYTES);
  const truncated = offset + schema.length < columns.length;
  return { schema, truncated, warnings: truncated ? [moreColumns(offset, schema.length, columns.length)] : [] };
}

/** No more columns than this could fit in a reply, so no more are profiled at once. */
const PROFILE_COLUMNS = 150;

async function statsOf(
  services: Services,
  dataset: Dataset,
  version: Version,
  offset: number,
  call: Call,
): Promise<StatsReply> {
  const { registry, workers } = services;
  const schema = describeColumns(dataset, version.columns.slice(offset, offset + PROFILE_COLUMNS));
  const known = await readProfile<ColumnProfile>(registry.db, version);
  const missing = schema.map((_, index) => offset + index).filter((index) => !known[index]);
  if (missing.length > 0) {
    const { table } = await rowsOf(services, version, call);
    Object.assign(known, await workers.run('profile', { table, indexes: missing }, withQueryTimeout(services, call)));
    await registry.write(call, (tx) => saveProfile(tx, version, known));
  }
  const profile = schema.flatMap((_, index) => known[offset + index] ?? []);
  const shown = takeWithin(
    schema.map((column, index) => [column, profile[index]]),
    DESCRIPTION_BYTES,
  ).length;
  const truncated = offset + shown < version.columns.length;
  return {
    row_count: version.rowCount,
    schema: schema.slice(0, shown),
    profile: profile.slice(0, shown),
    truncated,
    warnings: truncated ? [moreColumns(offset, shown, version.columns.length, 'stats')] : [],
  };
}

async function withinCap({ limit, offset }: Window, read: (window: Window) => Promise<Preview>): Promise<Preview> {
  const preview = await read({ limit: Math.min(limit, MAX_PREVIEW_ROWS), offset });
  if (limit <= MAX_PREVIEW_ROWS || !preview.truncated) return preview;
  return { ...preview, warnings: [`limit is at most ${MAX_PREVIEW_ROWS}.`, ...preview.warnings] };
}
