/** Reads tables that another engine may have written. */

import { gunzipSync } from 'node:zlib';
import { parseExactJson, withPlainNumbers } from '../common/json.ts';
import type { Field, Schema } from '../schema/fields.ts';
import { withIds } from '../schema/fields.ts';
import type { ColumnStats, FileFacts } from '../schema/table.ts';
import { type Column, type ColumnType, childrenOf, PRIMITIVES, type PrimitiveKind } from '../schema/types.ts';
import { type FieldName, givenName } from './names.ts';
import { readAvro } from './read-avro.ts';

export type GetObject = (uri: string) => Promise<Buffer>;

export interface ForeignSchema extends Schema {
  /** Why its files alone do not give its rows. */
  unreadable?: string;
}

export interface ForeignTable extends ForeignSchema {
  files: (FileFacts & { uri: string })[];
}

interface IcebergField extends FieldName {
  id: number;
  type: IcebergType;
}

type IcebergType =
  | string
  | { type: 'struct'; fields: IcebergField[] }
  | { type: 'list'; 'element-id': number; element: IcebergType }
  | { type: 'map'; 'key-id': number; key: IcebergType; 'value-id': number; value: IcebergType };

interface Metadata {
  'format-version': number;
  'current-schema-id': number;
  'last-column-id': number;
  'current-snapshot-id'?: unknown;
  'last-sequence-number'?: unknown;
  schemas: { 'schema-id': number; fields: IcebergField[] }[];
  snapshots?: { 'snapshot-id': unknown; 'manifest-list': string }[];
  properties?: Record<string, string>;
}

type ById<Value> = { key: number; value: Value }[] | null | undefined;

interface Entry {
  status: number;
  data_file: {
    content?: number;
    file_path: string;
    file_format: string;
    record_count: number;
    file_size_in_bytes: number;
    null_value_counts: ById<number>;
    nan_value_counts: ById<number>;
    lower_bounds: ById<Buffer>;
    upper_bounds: ById<Buffer>;
  };
}

const DELETED = 2;

export async function readSchema(metadataUri: string, get: GetObject): Promise<ForeignSchema> {
  return currentSchema(await readMetadata(metadataUri, get));
}

/** The current snapshot. */
export async function readTable(metadataUri: string, get: GetObject): Promise<ForeignTable> {
  const metadata = await readMetadata(metadataUri, get);
  const schema = currentSchema(metadata);
  const currentId = JSON.stringify(metadata['current-snapshot-id']);
  const snapshot = metadata.snapshots?.find((candidate) => JSON.stringify(candidate['snapshot-id']) === currentId);
  const manifests = snapshot ? await readAvro<{ manifest_path: string }>(await get(snapshot['manifest-list'])) : [];
  const entries = await Promise.all(
    manifests.map(async (manifest) => readAvro<Entry>(await get(manifest.manifest_path))),
  );
  const live = entries.flat().flatMap(({ status, data_file: file }) => (status === DELETED ? [] : [file]));
  const files = live.map((file) => ({
    uri: file.file_path,
    rowCount: file.record_count,
    sizeBytes: file.file_size_in_bytes,
    stats: statsOf(file, schema.columns),
  }));
  if (live.some((file) => file.content)) return { ...schema, files, unreadable: 'it has delete files' };
  const other = live.find((file) => file.file_format.toUpperCase() !== 'PARQUET');
  return other ? { ...schema, files, unreadable: `it has ${other.file_format} files` } : { ...schema, files };
}

/** A metadata file for the same table and files, in which some columns and fields have other names. */
export async function withOtherNames(
  metadataUri: string,
  get: GetObject,
  rename: (name: string) => string | undefined,
): Promise<Buffer> {
  const isField = (value: Partial<IcebergField> | null): value is IcebergField =>
    Boolean(value?.name && value.id && value.type);
  const renamed = JSON.stringify(await readMetadata(metadataUri, get), (_, value) =>
    isField(value) ? { ...value, name: rename(givenName(value)) ?? value.name } : value,
  );
  return Buffer.from(withPlainNumbers(renamed));
}

async function readMetadata(uri: string, get: GetObject): Promise<Metadata> {
  const bytes = await get(uri);
  return parseExactJson(String(/\.gz(\.metadata\.json)?$/.test(uri) ? gunzipSync(bytes) : bytes)) as Metadata;
}

function currentSchema(metadata: Metadata): ForeignSchema {
  const fields = metadata.schemas.find((schema) => schema['schema-id'] === metadata['current-schema-id'])?.fields ?? [];
  const ids = fields.flatMap(({ id, type }) => [id, ...idsWithin(type)]).values();
  const columns = withIds(toColumns(fields), () => ids.next().value ?? 0);
  return { columns, lastFieldId: metadata['last-column-id'], unreadable: obstacle(metadata, fields) };
}

/** Depth first. */
function idsWithin(type: IcebergType): number[] {
  if (typeof type === 'string') return [];
  if (type.type === 'struct') return type.fields.flatMap(({ id, type: inner }) => [id, ...idsWithin(inner)]);
  if (type.type === 'list') return [type['element-id'], ...idsWithin(type.element)];
  return [type['key-id'], ...idsWithin(type.key), type['value-id'], ...idsWithin(type.value)];
}

function obstacle(metadata: Metadata, fields: IcebergField[]): string | undefined {
  const { 'format-version': version, properties, schemas } = metadata;
  if (version > 2) return `it has Iceberg format version ${version}`;
  if (properties?.['schema.name-mapping.default']) return 'its files may have no field ids';
  // Iceberg's own writers respell odd names in their files. Only Cistern numbers its snapshots in sequence.
  const respelled = toColumns(fields).find(({ type }) => hasOddFieldName(type));
  if (respelled && metadata['current-snapshot-id'] !== metadata['last-sequence-number']) {
    return `the fields within column "${respelled.name}" have other names in its files`;
  }
  // Only top-level columns are found by id. Within one, a renamed field would read as null.
  const nested = new Map(fields.filter(({ type }) => typeof type !== 'string').map((field) => [field.id, field]));
  const changed = schemas
    .flatMap((schema) => schema.fields)
    .find(({ id, type }) => nested.has(id) && JSON.stringify(nested.get(id)?.type) !== JSON.stringify(type));
  return changed && `the fields within column "${nested.get(changed.id)?.name}" have changed`;
}

function hasOddFieldName(type: ColumnType): boolean {
  return childrenOf(type).some((child) => !/^[a-z_]\w*$/i.test(child.name) || hasOddFieldName(child.type));
}

function toColumns(fields: IcebergField[]): Column[] {
  return fields.map((field) => ({ name: givenName(field), type: toType(field.type) }));
}

function toType(type: IcebergType): ColumnType {
  if (typeof type !== 'string') {
    if (type.type === 'struct') return { kind: 'row', fields: toColumns(type.fields) };
    if (type.type === 'list') return { kind: 'array', element: toType(type.element) };
    return { kind: 'map', key: toType(type.key), value: toType(type.value) };
  }
  const [, precision, scale] = /^decimal\(\s*(\d+)\s*,\s*(\d+)\s*\)$/.exec(type) ?? [];
  if (precision) return { kind: 'decimal', precision: Number(precision), scale: Number(scale) };
  if (type.startsWith('fixed')) return { kind: 'varbinary' };
  const kinds = Object.keys(PRIMITIVES) as PrimitiveKind[];
  // The other types came with version 3, which is not read.
  return { kind: kinds.find((kind) => PRIMITIVES[kind].iceberg === type) ?? 'unknown' };
}

function statsOf(file: Entry['data_file'], columns: Field[]): Record<number, ColumnStats> {
  const byId = <Value>(pairs: ById<Value>): Map<number, Value> => new Map(pairs?.map(({ key, value }) => [key, value]));
  const [nulls, nans] = [byId(file.null_value_counts), byId(file.nan_value_counts)];
  const [lower, upper] = [byId(file.lower_bounds), byId(file.upper_bounds)];
  const stats: Record<number, ColumnStats> = {};
  for (const { id } of columns) {
    const count = nulls.get(id);
    if (count === undefined) continue;
    stats[id] = {
      nulls: count,
      nans: nans.get(id),
      lower: lower.get(id)?.toString('base64'),
      upper: upper.get(id)?.toString('base64'),
    };
  }
  return stats;
}
