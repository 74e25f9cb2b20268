import { literal, tenantKey } from '../../clickhouse/sql.ts';
import { rowBytesSql } from '../../clickhouse/usage.ts';
import type { Call } from '../../common/call.ts';
import { newId } from '../../common/ids.ts';
import type { TierContext } from '../context.ts';
import { deleteRows } from '../erase/delete.ts';
import { DEFAULT_WINDOW_MINUTES, UNEXPIRED } from '../hot/events.ts';
import { writeKey } from '../scope.ts';
import { shapeRow } from './shapes.ts';
import type { LoadInput, Stored } from './source.ts';

const MINUTE_MS = 60_000;

export async function storeEvents(
  context: TierContext,
  domain: string,
  source: LoadInput,
  call: Call,
): Promise<Stored> {
  const { settings, clickhouse, tierWriter } = context;
  const key = writeKey(call);
  // A query's rows may come in another order, so a try that was cut short is undone, not continued.
  if ((await bytesOfEarlierTry(context, call)) > 0) await deleteRows(clickhouse, 'events', ofEarlierTry(call), call);
  const inMinutes = (minutes: number): string => new Date(Date.now() + minutes * MINUTE_MS).toISOString();
  const retention = settings.hotHours * 60;
  const [longAgo, lately, now] = [inMinutes(-retention), inMinutes(-DEFAULT_WINDOW_MINUTES), inMinutes(0)];
  const expiresAt = inMinutes(retention);
  const prefix = key || newId();
  let [count, old, outside, untimed] = [0, 0, 0, 0];
  for await (const batch of source.batches()) {
    const rows = batch.map((row) => {
      const event = shapeRow('events', row);
      const ts = event.ts || now;
      count += 1;
      untimed += Number(event.ts === '');
      old += Number(ts < longAgo);
      outside += Number(ts < lately);
      const id = event.id || eventId(prefix, count);
      return { ...event, id, ts, domain, expires_at: expiresAt, write_key: key };
    });
    await tierWriter.write('events', rows, call);
  }
  const earlier = `${outside} event(s) are from before the last ${DEFAULT_WINDOW_MINUTES} minutes. A filter on ts or a longer window_minutes finds them.`;
  const notes = [
    `Events are kept for ${settings.hotHours} hours from this load, until ${expiresAt}.`,
    ...(old > 0 ? [`${old} event(s) are older than the retention, and are kept as long.`] : []),
    ...(outside > 0 ? [earlier] : []),
    ...(untimed > 0 ? [`${untimed} event(s) had no ts, and were given the time of this load.`] : []),
  ];
  return { count, notes };
}

/** For an event that came without one. Every prefix has the same length. */
export function eventId(prefix: string, position: number): string {
  return `${prefix}-${String(position).padStart(6, '0')}`;
}

/** The room that the events take which a call with the same idempotency key left behind. */
export async function bytesOfEarlierTry({ clickhouse }: TierContext, call: Call): Promise<number> {
  if (!writeKey(call)) return 0;
  const sql = `SELECT sum(${rowBytesSql('events')}) AS bytes FROM events WHERE ${ofEarlierTry(call)}`;
  return (await clickhouse.select<{ bytes: number }>(sql, call)).rows[0]?.bytes ?? 0;
}

function ofEarlierTry(call: Call): string {
  return `tenant = ${tenantKey(call.tenant)} AND write_key = ${literal(writeKey(call))} AND ${UNEXPIRED}`;
}
