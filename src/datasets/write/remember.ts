import type { WriteReply } from '../../catalog/describe.ts';
import type { Call } from '../../common/call.ts';
import { toCisternError } from '../../common/errors.ts';
import type { ImportOptions } from '../../formats/options.ts';
import type { ReadHints } from '../../formats/text/hints.ts';
import { parseType } from '../../schema/parse-type.ts';
import type { SourceArgument } from '../../sources/argument.ts';
import { sourceOf } from '../../sources/kinds.ts';
import type { Source, SourceContents } from '../../sources/source.ts';
import { readWhole } from '../../sources/source.ts';
import type { WriteContext } from '../context.ts';
import { storeRows, type WriteRequest } from './store-rows.ts';

export interface RememberRequest extends WriteRequest {
  source: SourceArgument;
  types?: Record<string, string>;
  options?: ImportOptions;
}

export function givenHints({ options, mode, types: spelled }: RememberRequest): ReadHints {
  const types = spelled && Object.fromEntries(Object.entries(spelled).map(([name, type]) => [name, parseType(type)]));
  return { types, options, updates: mode === 'upsert' };
}

export async function remember(context: WriteContext, request: RememberRequest, call: Call): Promise<WriteReply> {
  const given = givenHints(request);
  let opened: (SourceContents & { source: Source }) | undefined;
  const open = async (): Promise<NonNullable<typeof opened>> => {
    const source = await sourceOf(context, request.source, call);
    return { source, ...(await readWhole(source)) };
  };
  const reply = await storeRows(context, request, call, async (_, joining) => {
    opened ??= await open();
    const { source, data, warnings } = opened;
    return {
      rows: { kind: 'source', source: data, hints: { ...joining, ...given } },
      origin: source.origin,
      fileName: source.fileName,
      parents: [],
      warnings,
      spends: source.once?.spends,
    };
  }).catch(async (error: unknown) => {
    // A call that spent the handle meanwhile took the file away, and that is the cause of whatever this one met.
    if (toCisternError(error).code !== 'outcome_unknown') await opened?.source.once?.checkUnspent();
    throw error;
  });
  call.defer(() => opened?.source.once?.discard());
  return reply;
}
