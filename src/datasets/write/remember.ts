import type { DatasetReply } from '../../catalog/describe.ts';
import type { Call } from '../../common/call.ts';
import { toCisternError } from '../../common/errors.ts';
import type { ImportOptions } from '../../formats/options.ts';
import { parseType } from '../../schema/parse-type.ts';
import { type OpenSource, openSource, type SourceArgument } from '../../sources/open.ts';
import type { WriteContext } from '../context.ts';
import { storeRows, type WriteRequest } from './store-rows.ts';

export interface RememberRequest extends WriteRequest {
  source: SourceArgument;
  types?: Record<string, string>;
  options?: ImportOptions;
}

export async function remember(context: WriteContext, request: RememberRequest, call: Call): Promise<DatasetReply> {
  const { options, types: spelled } = request;
  const types = spelled && Object.fromEntries(Object.entries(spelled).map(([name, type]) => [name, parseType(type)]));
  let opened: OpenSource | undefined;
  const reply = await storeRows(context, request, call, async (_, existing) => {
    opened ??= await openSource(context, request.source, call);
    const { data, source, sourceRef, upload, warnings } = opened;
    return {
      rows: {
        kind: 'source',
        source: data,
        hints: { existing, types, options, updates: request.mode === 'upsert' },
      },
      origin: { source, sourceRef, sql: null, dialect: null, reproducible: false },
      parents: [],
      warnings,
      alsoCommit: upload?.spend,
    };
  }).catch(async (error: unknown) => {
    // A call that spent the handle meanwhile took the file away, and that is the cause of whatever this one met.
    if (toCisternError(error).code !== 'outcome_unknown') await opened?.upload?.checkUnspent();
    throw error;
  });
  call.defer(() => opened?.upload?.removeFile());
  return reply;
}
