import { createReadStream } from 'node:fs';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { parseExactJson } from '../../common/json.ts';
import { selectRows } from '../../datasets/read/select.ts';
import type { LoadContext } from '../context.ts';
import { traceLoad } from '../erase/trace.ts';
import { copyCleaner } from './copies.ts';

const BATCH_BYTES = 2 ** 21;

export interface LoadInput {
  /** Can be read more than once. */
  batches(): AsyncIterable<unknown[]>;
  /** Records where the rows came from. For just before they are stored. */
  trace(): Promise<void>;
  warnings: string[];
}

export interface Stored {
  count: number;
  notes: string[];
}

export async function openSource(
  context: LoadContext,
  { rows, sql, ...target }: { domain: string; into: string; rows?: unknown[]; sql?: string },
  call: Call,
): Promise<LoadInput> {
  if ((rows === undefined) === (sql === undefined)) {
    const hint = 'Pass rows as a list of objects, or sql for the result of a query over datasets.';
    throw new CisternError('invalid_argument', 'Exactly one of rows and sql is needed.', hint);
  }
  const clean = copyCleaner(context, call);
  async function* cleaned(batches: AsyncIterable<unknown[]> | unknown[][]): AsyncIterable<unknown[]> {
    for await (const batch of batches) yield clean(batch);
  }
  if (rows) return { batches: () => cleaned([rows]), trace: async () => {}, warnings: [] };
  const selected = await selectRows(context, { sql }, call);
  const directory = await context.workers.stagingFolder(call);
  const file = await context.workers.run(
    'writeExport',
    { rows: selected.rows, directory, target: { format: 'ndjson', escapeFormulas: false } },
    selected.call,
  );
  return {
    batches: () => cleaned(readBatches(file.path, call.signal)),
    trace: () => traceLoad(context, selected, target, call),
    warnings: [...file.warnings, ...selected.warnings],
  };
}

/** Not with `readline`, which also ends a line at U+2028, a character that JSON leaves as it is. */
async function* readBatches(path: string, signal: AbortSignal): AsyncIterable<unknown[]> {
  let rest = '';
  for await (const chunk of createReadStream(path, { encoding: 'utf8', highWaterMark: BATCH_BYTES })) {
    signal.throwIfAborted();
    const lines = `${rest}${chunk}`.split('\n');
    rest = lines.pop() ?? '';
    yield lines.map(parseExactJson);
  }
  if (rest !== '') yield [parseExactJson(rest)];
}
