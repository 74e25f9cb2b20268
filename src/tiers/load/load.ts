import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { newId } from '../../common/ids.ts';
import type { Services } from '../../datasets/services.ts';
import { type Envelope, envelope } from '../envelope.ts';
import { deleteRows } from '../erase/delete.ts';
import { checkNotReserved, writeKey } from '../scope.ts';
import { literal, tenantKey } from '../store/sql.ts';
import { storeRecords } from '../warm/store.ts';
import { BadRow, describeShape, type Shaped, shapeRow, type Target } from './shapes.ts';
import { openSource, type Source } from './source.ts';

const TIERS: Record<Target, string> = { events: 'HOT', records: 'WARM', entities: 'GRAPH', edges: 'GRAPH' };
const MOST_NAMED_ROWS = 5;
const HOUR_MS = 3_600_000;

interface Load {
  domain: string;
  into: Target;
  rows?: unknown[];
  sql?: string;
}

let lastVersion = 0;

/** Of two rows with one key, the later wins, even within a millisecond. */
function nextVersion(): number {
  lastVersion = Math.max(lastVersion + 1, Date.now() * 1000);
  return lastVersion;
}

export async function loadTier(services: Services, load: Load, call: Call): Promise<Envelope> {
  const startedAt = performance.now();
  const { domain, into } = load;
  checkNotReserved(domain);
  const source = await openSource(services, load, call);
  const rowCount = await checkRows(into, source);
  const notes =
    into === 'events'
      ? await services.tierTurns.take(call, ['events', writeKey(call) || newId()], () =>
          storeEvents(services, domain, source, call),
        )
      : await storeKeyed(services, domain, into, source, call);
  const reply = envelope({
    tier: TIERS[into],
    domain,
    operation: 'load_tier',
    sql: `INSERT INTO ${into} FORMAT JSONEachRow`,
    startedAt,
    rows: [],
    rowCount,
    indexHint: 'none: a batched insert',
    insights: [`Stored ${rowCount} row(s) in ${into}.`, ...(rowCount > 0 ? notes : []), ...source.warnings],
  });
  return services.registry.commit(call, async () => reply);
}

/** Reads every row before any is written. Returns how many there are. */
async function checkRows(into: Target, source: Source): Promise<number> {
  const named: string[] = [];
  let [count, bad] = [0, 0];
  for await (const batch of source.batches()) {
    for (const row of batch) {
      count += 1;
      try {
        shapeRow(into, row);
      } catch (error) {
        if (!(error instanceof BadRow)) throw error;
        bad += 1;
        if (bad <= MOST_NAMED_ROWS) named.push(`Row ${count} ${error.message}.`);
      }
    }
  }
  if (bad === 0) return count;
  const message = `${bad} of ${count} rows cannot be loaded, so none was. ${named.join(' ')}`;
  throw new CisternError('bad_data', message, `${describeShape(into)} In sql, name the columns with AS.`);
}

async function storeEvents(services: Services, domain: string, source: Source, call: Call): Promise<string[]> {
  const { settings, tiers, tierWriter } = services;
  const key = writeKey(call);
  if (key) {
    // A query's rows may come in another order, so a try that was cut short is undone, not continued.
    const where = `tenant = ${tenantKey(call.tenant)} AND write_key = ${literal(key)}`;
    const earlier = await tiers.select(`SELECT 1 FROM events WHERE ${where} LIMIT 1`, call.signal);
    if (earlier.rows.length > 0) await deleteRows(tiers, 'events', where, call.signal);
  }
  const inRetentions = (count: number): string =>
    new Date(Date.now() + count * settings.hotHours * HOUR_MS).toISOString();
  const [longAgo, now, expiresAt] = [inRetentions(-1), inRetentions(0), inRetentions(1)];
  const prefix = key || newId();
  let [count, old, untimed] = [0, 0, 0];
  for await (const batch of source.batches()) {
    const rows = batch.map((row) => {
      const event = shapeRow('events', row);
      count += 1;
      if (event.ts === '') untimed += 1;
      else if (event.ts < longAgo) old += 1;
      const id = event.id || `${prefix}-${String(count).padStart(6, '0')}`;
      return { ...event, id, ts: event.ts || now, domain, expires_at: expiresAt, write_key: key };
    });
    await tierWriter.write('events', rows, call);
  }
  const tooOld = `${old} event(s) are older than the retention. They are kept too, but only a window_minutes that reaches back to their ts finds them.`;
  return [
    `Events are kept for ${settings.hotHours} hours from this load, until ${expiresAt}.`,
    ...(old > 0 ? [tooOld] : []),
    ...(untimed > 0 ? [`${untimed} event(s) had no ts, and were given the time of this load.`] : []),
  ];
}

async function storeKeyed(
  services: Services,
  domain: string,
  into: Exclude<Target, 'events'>,
  source: Source,
  call: Call,
): Promise<string[]> {
  const now = new Date().toISOString();
  const dated = (record: Shaped<'records'>): Shaped<'records'> => ({ ...record, ts: record.ts || now });
  for await (const batch of source.batches()) {
    if (into === 'records') {
      const latest = new Map(batch.map((row) => dated(shapeRow(into, row))).map((record) => [record.id, record]));
      await storeRecords(services, domain, [...latest.values()], call);
    } else {
      const rows = batch.map((row) => ({ ...shapeRow(into, row), domain, version: nextVersion() }));
      await services.tierWriter.write(into, rows, call);
    }
  }
  return [`A row replaces any earlier one with the same ${into === 'edges' ? 'src, dst and relation' : 'id'}.`];
}
