import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { Call } from '../common/call.ts';
import { CisternError } from '../common/errors.ts';
import { withPlainNumbers } from '../common/json.ts';
import type { Encoded } from '../formats/read.ts';
import type { Origin } from '../registry/versions.ts';
import { explainFullDisk } from '../store/full-disk.ts';
import type { SourceContext } from './context.ts';
import { fetchParquet } from './s3/source.ts';
import { openUpload, type Upload } from './upload/uploads.ts';

export const MAX_INLINE_BYTES = 8 * 2 ** 20;

export const sourceArgument = z.strictObject({
  kind: z.enum(['inline', 'upload_handle', 's3_parquet']),
  format: z.enum(['json_records', 'csv', 'arrow_ipc_b64']).optional(),
  // The reader checks each record, in a worker, and names the one that is wrong.
  records: z.array(z.unknown().meta({ type: 'object' })).optional(),
  data: z.string().optional().describe('CSV text, or base64 Arrow IPC'),
  handle: z.string().max(200).optional(),
  uri: z.string().max(1100).optional().describe('s3:// file or prefix'),
});

export type SourceArgument = z.infer<typeof sourceArgument>;

export interface OpenSource extends Pick<Origin, 'source' | 'sourceRef'> {
  data: Encoded;
  upload?: Upload;
  warnings?: string[];
}

const SHAPES =
  'Pass {kind: "inline", records: [...]}, {kind: "inline", format: "csv", data: "..."}, {kind: "upload_handle", handle: "..."} or {kind: "s3_parquet", uri: "s3://..."}.';

/** Makes a caller's data readable by a worker. It is not decoded here: only workers do that. */
export async function openSource(context: SourceContext, source: SourceArgument, call: Call): Promise<OpenSource> {
  if (source.kind === 'upload_handle') {
    const handle = only(source, 'handle');
    const upload = await openUpload(context, handle, call);
    return { source: 'upload_handle', sourceRef: handle, data: { format: 'detect', paths: upload.paths }, upload };
  }
  if (source.kind === 's3_parquet') {
    const uri = only(source, 'uri');
    const { paths, warnings } = await fetchParquet(context, uri, call);
    return { source: 's3_parquet', sourceRef: uri, data: { format: 'detect', paths }, warnings };
  }
  return { source: 'inline', sourceRef: null, data: await inlineData(context, source, call) };
}

export function inlineTooLarge(): CisternError {
  return new CisternError(
    'limit_exceeded',
    'Inline data may be at most 8 MiB.',
    'Call start_large_upload, PUT the file to its link, and pass the handle to remember_dataset.',
  );
}

async function inlineData({ workers }: SourceContext, source: SourceArgument, call: Call): Promise<Encoded> {
  if ((source.format ?? 'json_records') === 'json_records') {
    const json = JSON.stringify(only(source, 'records'));
    // What stands in for a long number is not the caller's data, and does not count.
    if (Buffer.byteLength(withPlainNumbers(json)) > MAX_INLINE_BYTES) throw inlineTooLarge();
    return { format: 'records', json };
  }
  const [data, format] = [only(source, 'data'), source.format === 'csv' ? 'csv' : 'arrow'] as const;
  // The decoder would skip what is not base64 without a word.
  if (format === 'arrow' && /[^\w+/=\s-]/.test(data)) {
    throw new CisternError('bad_data', 'source.data is not base64.', SHAPES);
  }
  const bytes = Buffer.from(data, format === 'csv' ? 'utf8' : 'base64');
  if (bytes.length > MAX_INLINE_BYTES) throw inlineTooLarge();
  const path = join(await workers.stagingFolder(call), 'inline');
  await writeFile(path, bytes).catch(explainFullDisk);
  return { format, paths: [path] };
}

const CARRIERS = ['records', 'data', 'handle', 'uri'] as const;

/** The one field that carries this kind of source. Data in any other would be lost in silence. */
function only<Field extends (typeof CARRIERS)[number]>(
  source: SourceArgument,
  field: Field,
): NonNullable<SourceArgument[Field]> {
  const value = source[field];
  const stray = CARRIERS.find((other) => other !== field && source[other] !== undefined);
  if (value !== undefined && stray === undefined) return value;
  const kind = source.kind === 'inline' ? `inline ${source.format ?? 'json_records'}` : source.kind;
  const message = `A source of ${kind} takes source.${field}${stray ? `, not source.${stray}` : ''}.`;
  throw new CisternError('invalid_argument', message, SHAPES);
}
