import type { Call } from '../common/call.ts';
import { takeWithin } from '../common/json.ts';
import type { TableRows } from '../engines/duckdb/rows.ts';
import type { Preview, Window } from '../engines/engine.ts';
import type { Dataset } from '../registry/datasets.ts';
import type { Version } from '../registry/versions.ts';
import { bindQuery, withQueryTimeout } from './bind.ts';
import { type ColumnReply, DESCRIPTION_BYTES, describeColumns, moreColumns } from './describe.ts';
import { getDataset, getVersion, stateOf } from './find.ts';
import type { Services } from './services.ts';

export const MAX_PREVIEW_ROWS = 1000;

export async function query(services: Services, sql: string, window: Window, untimed: Call): Promise<Preview> {
  const call = withQueryTimeout(services, untimed);
  const binding = await bindQuery(services, sql, call);
  return withinCap(window, (capped) => services.engine.preview(binding.query, capped, call));
}

export interface RecallRequest extends Window {
  name: string;
  mode: 'preview' | 'schema' | 'stats';
  version?: number;
}

type SchemaReply = { schema: ColumnReply[]; truncated: boolean; warnings: string[] };

export async function recall(
  services: Services,
  request: RecallRequest,
  call: Call,
): Promise<Preview | (SchemaReply & { row_count?: number })> {
  const dataset = await getDataset(services, request.name, call);
  const version = await getVersion(services, dataset, request.version);
  switch (request.mode) {
    case 'schema':
      return schemaOf(dataset, version, request.offset);
    case 'stats':
      return { row_count: version.rowCount, ...schemaOf(dataset, version, request.offset) };
    case 'preview': {
      const rows = await rowsOf(services, version, call);
      return withinCap(request, (window) => services.workers.run('preview', { rows, window }, call));
    }
  }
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

async function withinCap({ limit, offset }: Window, read: (window: Window) => Promise<Preview>): Promise<Preview> {
  const preview = await read({ limit: Math.min(limit, MAX_PREVIEW_ROWS), offset });
  if (limit <= MAX_PREVIEW_ROWS || !preview.truncated) return preview;
  return { ...preview, warnings: [`limit is at most ${MAX_PREVIEW_ROWS}.`, ...preview.warnings] };
}
