import avro from 'avsc';
import { expect, test } from 'vitest';
import { metadataObjectKeys, renderTable } from '../../src/iceberg/table.ts';
import { newSchema } from '../../src/schema/fields.ts';
import { PRIMITIVES } from '../../src/schema/types.ts';

const PREFIX = 'tenants/t/tables/d/';
const uri = (key) => `s3://bucket/${key}`;
const column = (name, kind, parts = {}) => ({ name, type: { kind, ...parts } });
const ID = [column('id', 'integer')];

const totals = (files) => ({ rowCount: files * 10, sizeBytes: files * 100, fileCount: files });

function snapshot(version, columns = ID, createdAt = version * 1000) {
  const counts = { added: totals(1), removed: totals(0), total: totals(version) };
  return { sequence: version, version, operation: 'append', createdAt, ...newSchema(columns), ...counts };
}

function file(version, stats = {}) {
  const addedBy = { id: version, sequence: version };
  return { key: `${PREFIX}data/${version}.parquet`, rowCount: 10, sizeBytes: 100, stats, addedBy };
}

const EMPTY = { identity: 'd', prefix: PREFIX, earlier: [], files: [], removed: [] };

function written(...snapshots) {
  return snapshots.map((current) => ({ ...current, metadataKey: renderTable({ ...EMPTY, current }, uri).metadataKey }));
}

async function decode(bytes) {
  const decoder = new avro.streams.BlockDecoder();
  let header = {};
  decoder.on('metadata', (_type, _codec, { meta }) => {
    header = Object.fromEntries(Object.entries(meta).map(([key, value]) => [key, String(value)]));
  });
  decoder.end(bytes);
  const records = await decoder.toArray();
  return { header, records, length: bytes.length };
}

/** Follows the locations from the metadata file down, as a reader does. */
async function render(table) {
  const rendered = renderTable({ ...EMPTY, ...table }, uri);
  const read = (location) => rendered.objects.find(({ key }) => uri(key) === location).bytes;
  const metadata = JSON.parse(read(uri(rendered.metadataKey)));
  const list = await decode(read(metadata.snapshots.at(-1)['manifest-list']));
  const manifest = await decode(read(list.records[0].manifest_path));
  return { ...rendered, metadata, list, manifest };
}

function fieldIds(avroSchema) {
  const fields = [];
  JSON.parse(avroSchema, (_key, value) => {
    if (value?.name && value.type !== 'record') fields.push(`${value['field-id']} ${value.name}`);
    return value;
  });
  return fields.sort((a, b) => Number.parseInt(a, 10) - Number.parseInt(b, 10)).join(', ');
}

test('the keys of one rendering are fresh, and follow from its metadata key', async () => {
  const [first, second] = [await render({ current: snapshot(3) }), await render({ current: snapshot(3) })];
  expect(first.metadataKey).toMatch(/^tenants\/t\/tables\/d\/metadata\/00003-[\da-f-]{36}\.metadata\.json$/);
  expect(metadataObjectKeys(first.metadataKey)).toEqual(first.objects.map(({ key }) => key));
  expect(new Set([...first.objects, ...second.objects].map(({ key }) => key)).size).toBe(6);
  expect(() => metadataObjectKeys(`${PREFIX}data/1.parquet`)).toThrow('Not the key of an Iceberg metadata file');
});

test('the table UUID depends on the identity alone', async () => {
  const uuid = async (identity, version) =>
    (await render({ identity, current: snapshot(version) })).metadata['table-uuid'];
  expect(await uuid('a', 1)).toMatch(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/);
  expect(await uuid('a', 1)).toBe(await uuid('a', 2));
  expect(await uuid('a', 1)).not.toBe(await uuid('b', 1));
});

test('every flat type has its Iceberg name', async () => {
  const columns = Object.keys(PRIMITIVES).map((kind) => column(kind, kind));
  columns.push(column('price', 'decimal', { precision: 38, scale: 2 }));
  const { metadata } = await render({ current: snapshot(1, columns) });
  expect(metadata.schemas[0].fields.map(({ type }) => type).join(' ')).toBe(
    'boolean int long float double string binary uuid date time timestamp timestamptz string decimal(38, 2)',
  );
});

test('nested fields are optional, and numbered depth first', async () => {
  const point = { kind: 'row', fields: [column('x', 'double')] };
  const columns = [
    column('Order ID', 'bigint'),
    column('paths', 'map', { key: { kind: 'varchar' }, value: { kind: 'array', element: point } }),
  ];
  const { metadata, manifest } = await render({ current: snapshot(1, columns) });
  const element = { type: 'struct', fields: [{ id: 6, name: 'x', required: false, type: 'double' }] };
  const value = { type: 'list', 'element-id': 5, element, 'element-required': false };
  const map = { type: 'map', 'key-id': 3, key: 'string', 'value-id': 4, value, 'value-required': false };
  expect(metadata.schemas[0].fields).toEqual([
    { id: 1, name: 'Order ID', required: false, type: 'long' },
    { id: 2, name: 'paths', required: false, type: map },
  ]);
  expect(metadata['last-column-id']).toBe(6);
  expect(JSON.parse(manifest.header.schema)).toEqual(metadata.schemas[0]);
});

test('earlier snapshots keep their manifest lists, and equal schemas share an id that lasts', async () => {
  const wider = [...ID, column('note', 'varchar')];
  const earlier = written(snapshot(4), snapshot(5), snapshot(6, wider));
  const { metadata } = await render({ earlier, current: snapshot(7, wider) });
  const [narrowId, wideId] = metadata.schemas.map((schema) => schema['schema-id']);
  expect(metadata.schemas).toHaveLength(2);
  expect(metadata).toMatchObject({
    location: 's3://bucket/tenants/t/tables/d',
    'current-snapshot-id': 7,
    'last-sequence-number': 7,
    'current-schema-id': wideId,
    refs: { main: { 'snapshot-id': 7, type: 'branch' } },
  });
  const facts = ['snapshot-id', 'sequence-number', 'parent-snapshot-id', 'schema-id'];
  expect(metadata.snapshots.map((entry) => facts.map((fact) => entry[fact]))).toEqual([
    [4, 4, undefined, narrowId],
    [5, 5, 4, narrowId],
    [6, 6, 5, wideId],
    [7, 7, 6, wideId],
  ]);
  expect(metadata.snapshots[1].summary).toMatchObject({ 'total-records': '50', 'total-data-files': '5' });
  expect(metadata.snapshots[1]['manifest-list']).toBe(uri(metadataObjectKeys(earlier[1].metadataKey)[1]));
  expect((await render({ current: snapshot(20, wider) })).metadata['current-schema-id']).toBe(wideId);
});

test('times never run backwards, though the clock did', async () => {
  const earlier = written(snapshot(1, ID, 500), snapshot(2, ID, 900), snapshot(3, ID, 100));
  const { metadata } = await render({ earlier, current: snapshot(4, ID, 200) });
  const times = (log) => metadata[log].map((entry) => entry['timestamp-ms']);
  expect(times('snapshots')).toEqual([500, 900, 900, 900]);
  expect(times('snapshot-log')).toEqual([500, 900, 900, 900]);
  expect(times('metadata-log')).toEqual([500, 900, 900]);
  expect(metadata['last-updated-ms']).toBe(900);
});

test('the manifest tells added files from existing ones, and its list counts them', async () => {
  const large = { ...file(12), rowCount: 2 ** 40 };
  const files = [file(2), file(11), large];
  const { list, manifest } = await render({ earlier: written(snapshot(11)), current: snapshot(12), files });
  expect(manifest.records).toMatchObject([
    { status: 0, snapshot_id: 2, sequence_number: 2, file_sequence_number: 2 },
    { status: 0, snapshot_id: 11, sequence_number: 11, file_sequence_number: 11 },
    { status: 1, snapshot_id: 12, data_file: { file_path: uri(large.key), record_count: 2 ** 40 } },
  ]);
  expect(list.header).toMatchObject({ 'snapshot-id': '12', 'parent-snapshot-id': '11', 'format-version': '2' });
  expect(list.records).toMatchObject([
    {
      manifest_length: manifest.length,
      sequence_number: 12,
      min_sequence_number: 2,
      added_files_count: 1,
      added_rows_count: 2 ** 40,
      existing_files_count: 2,
      existing_rows_count: 20,
    },
  ]);
});

test('a compaction is a replace with an id of its own, and marks the files that it removed, without their bounds', async () => {
  const id = 2 ** 40 + 3;
  const counts = { added: totals(1), removed: totals(2), total: totals(2) };
  const current = { ...snapshot(2), ...counts, sequence: 3, operation: 'replace' };
  const merged = { ...file(3), addedBy: { id, sequence: 3 } };
  const removed = [file(1, { 1: { nulls: 0, lower: 'AQAAAA==', upper: 'AQAAAA==' } }), file(2)];
  const table = { earlier: written(snapshot(1), snapshot(2)), current, files: [file(0), merged], removed };
  const { metadata, list, manifest } = await render(table);
  expect(metadata.snapshots.at(-1)).toMatchObject({
    'snapshot-id': id,
    'parent-snapshot-id': 2,
    'sequence-number': 3,
    summary: { operation: 'replace', 'added-records': '10', 'deleted-records': '20', 'deleted-data-files': '2' },
  });
  expect(manifest.records).toMatchObject([
    { status: 0 },
    { status: 1, snapshot_id: id, sequence_number: 3 },
    { status: 2, snapshot_id: id, sequence_number: 1, data_file: { lower_bounds: [], upper_bounds: [] } },
    { status: 2, snapshot_id: id, sequence_number: 2 },
  ]);
  expect(list.records).toMatchObject([{ added_snapshot_id: id, deleted_files_count: 2, deleted_rows_count: 20 }]);
});

test('a snapshot without files has an empty manifest', async () => {
  const { list, manifest } = await render({ current: snapshot(5) });
  expect(manifest.records).toEqual([]);
  expect(list.records).toMatchObject([{ min_sequence_number: 5, added_files_count: 0, existing_files_count: 0 }]);
});

test('counts and bounds are carried, and bounds from before a promotion are widened', async () => {
  const base64 = (values) => Buffer.from(values.buffer).toString('base64');
  const columns = ['bigint', 'double', 'varchar', 'integer', 'date'].map((kind) => column(kind, kind));
  const stats = {
    1: { nulls: 0, lower: base64(Int32Array.of(-7)), upper: base64(Int32Array.of(9)) },
    2: { nulls: 1, nans: 0, lower: base64(Float32Array.of(-0)), upper: base64(Float32Array.of(0.1)) },
    3: { nulls: 2, lower: '', upper: btoa('four') },
    4: { nulls: 10 },
  };
  const { manifest } = await render({ current: snapshot(2, columns), files: [file(1, stats)] });
  const metric = (name) =>
    Object.fromEntries(
      manifest.records[0].data_file[name].map(({ key, value }) => [
        key,
        Buffer.isBuffer(value) ? value.toString('base64') : value,
      ]),
    );
  expect(metric('value_counts')).toEqual({ 1: 10, 2: 10, 3: 10, 4: 10 });
  expect(metric('null_value_counts')).toEqual({ 1: 0, 2: 1, 3: 2, 4: 10 });
  expect(metric('nan_value_counts')).toEqual({ 2: 0 });
  expect(metric('lower_bounds')).toEqual({ 1: base64(BigInt64Array.of(-7n)), 2: base64(Float64Array.of(-0)), 3: '' });
  expect(metric('upper_bounds')).toEqual({
    1: base64(BigInt64Array.of(9n)),
    2: base64(Float64Array.of(Math.fround(0.1))),
    3: btoa('four'),
  });
});

test('Avro headers hold the entries and field ids of the specification', async () => {
  const { metadata, list, manifest } = await render({ current: snapshot(1), files: [file(1)] });
  expect(manifest.header).toMatchObject({
    'schema-id': String(metadata['current-schema-id']),
    'partition-spec': '[]',
    'partition-spec-id': '0',
    'format-version': '2',
    content: 'data',
  });
  expect(fieldIds(manifest.header['avro.schema'])).toBe(
    '0 status, 1 snapshot_id, 2 data_file, 3 sequence_number, 4 file_sequence_number, 100 file_path, ' +
      '101 file_format, 102 partition, 103 record_count, 104 file_size_in_bytes, 108 column_sizes, ' +
      '109 value_counts, 110 null_value_counts, 117 key, 118 value, 119 key, 120 value, 121 key, 122 value, 125 lower_bounds, 126 key, 127 value, ' +
      '128 upper_bounds, 129 key, 130 value, 134 content, 137 nan_value_counts, 138 key, 139 value',
  );
  expect(fieldIds(list.header['avro.schema'])).toBe(
    '500 manifest_path, 501 manifest_length, 502 partition_spec_id, 503 added_snapshot_id, 504 added_files_count, ' +
      '505 existing_files_count, 506 deleted_files_count, 507 partitions, 509 contains_null, 510 lower_bound, ' +
      '511 upper_bound, 512 added_rows_count, 513 existing_rows_count, 514 deleted_rows_count, ' +
      '515 sequence_number, 516 min_sequence_number, 517 content, 518 contains_nan',
  );
});
