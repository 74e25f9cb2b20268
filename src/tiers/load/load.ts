import { ifOverLimit } from '../../catalog/limits/storage-limit.ts';
import { tierRowBytes } from '../../clickhouse/usage.ts';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { newId } from '../../common/ids.ts';
import type { LoadContext } from '../context.ts';
import { type Envelope, envelope } from '../envelope.ts';
import { writeOnce } from '../once.ts';
import { checkNotReserved } from '../scope.ts';
import { bytesOfEarlierTry, eventId, storeEvents } from './events.ts';
import { growthOfKeyed, storeKeyed } from './keyed.ts';
import { BadRow, describeShape, type LoadDestination, shapeRow } from './shapes.ts';
import { type LoadInput, openSource } from './source.ts';

const TIERS: Record<LoadDestination, string> = { events: 'HOT', records: 'WARM', entities: 'GRAPH', edges: 'GRAPH' };
const MOST_NAMED_ROWS = 5;

interface Load {
  domain: string;
  into: LoadDestination;
  rows?: unknown[];
  sql?: string;
}

export async function loadTier(context: LoadContext, load: Load, call: Call): Promise<Envelope> {
  const startedAt = performance.now();
  const { domain, into } = load;
  checkNotReserved(domain);
  return writeOnce(context, call, async () => {
    const source = await openSource(context, load, call);
    await checkRoom(context, load, source, await checkRows(load, source), call);
    await source.trace();
    const { count, notes } =
      into === 'events'
        ? await storeEvents(context, domain, source, call)
        : await storeKeyed(context, { domain, into }, source, call);
    return envelope({
      tier: TIERS[into],
      domain,
      operation: 'load_tier',
      sql: `INSERT INTO ${into} FORMAT JSONEachRow`,
      startedAt,
      rows: [],
      rowCount: count,
      indexHint: 'none: a batched insert',
      insights: [`Stored ${count} row(s) in ${into}.`, ...(count > 0 ? notes : []), ...source.warnings],
    });
  });
}

/** Finding out what a load replaces takes another reading, so it is left until the rows do not fit beside the old. */
function checkRoom(
  context: LoadContext,
  { domain, into }: Load,
  source: LoadInput,
  bytes: number,
  call: Call,
): Promise<void> {
  const growth = async (): Promise<number> =>
    into === 'events'
      ? bytes - (await bytesOfEarlierTry(context, call))
      : growthOfKeyed(context, { domain, into }, source, call);
  return context.storage
    .expect(call, bytes)
    .catch(ifOverLimit(async () => context.storage.expect(call, await growth())));
}

/** Reads every row before any is written. Returns the room that they take. */
async function checkRows({ domain, into }: Load, source: LoadInput): Promise<number> {
  const named: string[] = [];
  const anyPrefix = newId();
  let [count, bad, bytes] = [0, 0, 0];
  for await (const batch of source.batches()) {
    for (const row of batch) {
      count += 1;
      try {
        const shaped: Record<string, string> = shapeRow(into, row);
        bytes += tierRowBytes({ ...shaped, domain, ...(shaped.id === '' && { id: eventId(anyPrefix, count) }) });
      } catch (error) {
        if (!(error instanceof BadRow)) throw error;
        bad += 1;
        if (bad <= MOST_NAMED_ROWS) named.push(`Row ${count} ${error.message}.`);
      }
    }
  }
  if (bad === 0) return bytes;
  const message = `${bad} of ${count} rows cannot be loaded, so none was. ${named.join(' ')}`;
  throw new CisternError('bad_data', message, `${describeShape(into)} In sql, name the columns with AS.`);
}
