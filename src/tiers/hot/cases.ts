/** A case is one row of its own and a copy of each event, so it outlives the events. */

import { literal, tenantKey } from '../../clickhouse/sql.ts';
import { tierRowBytes } from '../../clickhouse/usage.ts';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { newId } from '../../common/ids.ts';
import { jsonBytes, takeWithin } from '../../common/json.ts';
import { shorten } from '../../common/text.ts';
import { withAttributes } from '../attributes.ts';
import type { TierContext } from '../context.ts';
import { type Envelope, envelope, type TierRow } from '../envelope.ts';
import { deleteRows, hashedEquals } from '../erase/delete.ts';
import { traceCase } from '../erase/trace.ts';
import { nearDomain } from '../near-domain.ts';
import { writeOnce } from '../once.ts';
import { checkNotReserved, inDomain, writeKey } from '../scope.ts';
import { type EventSearch, explainNoMatch, type Matching, MOST_EVENTS, matchingEvents, UNEXPIRED } from './events.ts';
import { describeEvents } from './insights.ts';

const REPLY_BYTES = 30_500;
const MOST_NOTE_CHARACTERS = 250;
const DAY_MS = 86_400_000;

interface NewCase extends EventSearch {
  title: string;
  case_id?: string;
  note?: string;
}

interface Header {
  case_id: string;
  title: string;
  note: string;
  filter: string;
  created_at: string;
  expires_at: string;
}

export type CaseReply = Envelope & { case_id?: string; case?: Header };

export async function createCase(context: TierContext, given: NewCase, call: Call): Promise<CaseReply> {
  const startedAt = performance.now();
  const { domain } = given;
  checkNotReserved(domain);
  const id = given.case_id ?? `case-${(writeKey(call) || newId()).slice(0, 12)}`;
  return writeOnce(context, call, async () => {
    const matching = await matchingEvents(context, given, call);
    const sql = await context.tierTurns.take(call, ['cases', JSON.stringify([domain, id])], () =>
      pin(context, given, id, matching, call),
    );
    const reply = await readCase(context, domain, id, call, { operation: 'create_case', startedAt, sql });
    const chosen = [`It has the events that match ${matching.during}.`, ...matching.filter.notes];
    reply.insights.splice(1, 0, ...chosen.map((insight) => shorten(insight, MOST_NOTE_CHARACTERS)));
    return reply;
  });
}

/** The case's own row is written last, so a case is either whole or absent. */
async function pin(context: TierContext, given: NewCase, id: string, matching: Matching, call: Call): Promise<string> {
  const { settings, storage, clickhouse, tierWriter } = context;
  const { domain, title, note = '', filter = '' } = given;
  const [tenant, key] = [tenantKey(call.tenant), writeKey(call)];
  const [now, expiresAt] = [Date.now(), Math.round(Date.now() + settings.caseDays * DAY_MS)];
  const sql = `INSERT INTO cases (tenant, domain, case_id, title, created_at, event_id, ts, message, attributes, expires_at)
    SELECT tenant, domain, ${literal(id)}, ${literal(title)}, fromUnixTimestamp64Milli(${now}), id, ts, message,
      attributes, fromUnixTimestamp64Milli(${expiresAt})
    FROM events WHERE ${matching.where}`;

  const lookUp = `SELECT event_id, write_key FROM cases WHERE ${inCase(call, domain, id)} ORDER BY event_id LIMIT 1`;
  const [earlier] = (await clickhouse.select<{ event_id: string; write_key: string }>(lookUp, call)).rows;
  if (earlier?.event_id === '') {
    if (key && earlier.write_key === key) return sql;
    const hint = 'Choose another case_id, or read this one with get_record and kind "case".';
    throw new CisternError('already_exists', `The case "${id}" already exists.`, hint);
  }
  // A case cannot be changed, so a mistake must not use up its id.
  if (matching.filter.unknown) {
    const message = 'The filter has a name that no event has, so no case was made.';
    const [hint = matching.filter.unknown] = await nearDomain(clickhouse, ['events'], domain, call);
    throw new CisternError('invalid_argument', message, hint);
  }
  const noMatch = async (): Promise<CisternError> => {
    const hint = [...matching.filter.notes, await explainNoMatch(context, domain, matching.during, call)].join(' ');
    return new CisternError('not_found', 'No event matches, so no case was made.', hint);
  };
  const anyMatch = `SELECT 1 FROM events WHERE ${matching.where} LIMIT 1`;
  if ((await clickhouse.select(anyMatch, call, matching.filter.settings)).rows.length === 0) throw await noMatch();
  if (earlier) {
    const leftOver = `tenant = ${tenant} AND ${hashedEquals('domain', domain)} AND ${hashedEquals('case_id', id)}`;
    await deleteRows(clickhouse, 'cases', leftOver, call);
  }
  const [ts, expires_at] = [now, expiresAt].map((ms) => new Date(ms).toISOString());
  const own = { domain, case_id: id, title, note, filter, created_at: ts, ts, attributes: '{}', expires_at };
  const bytes = storage.limited ? await bytesToPin(context, { domain, case_id: id, title }, matching, call) : 0;
  // Asked for both at once, so that the limit does not let the events in and refuse the case's own row.
  await storage.expect(call, bytes + tierRowBytes(own));
  await storage.addTierRows(call, bytes, async () => {
    await traceCase(context, domain, call);
    // The events may have expired by now, and then the statement changes nothing.
    await clickhouse.command(sql, { ...call, changed: () => {} }, matching.filter.settings);
  });
  if ((await clickhouse.select(lookUp, call)).rows.length === 0) throw await noMatch();
  call.changed();
  await tierWriter.write('cases', [{ ...own, write_key: key }], call);
  return sql;
}

/** Each copy of an event also holds the columns in `shared`. */
async function bytesToPin(
  { clickhouse }: TierContext,
  shared: object,
  { where, filter }: Matching,
  call: Call,
): Promise<number> {
  const sql = `SELECT sum(length(id) + length(message) + length(attributes) + ${tierRowBytes(shared)}) AS bytes
    FROM events WHERE ${where}`;
  return (await clickhouse.select<{ bytes: number }>(sql, call, filter.settings)).rows[0]?.bytes ?? 0;
}

export async function readCase(
  { clickhouse }: TierContext,
  domain: string,
  id: string,
  call: Call,
  asked: { operation: string; startedAt: number; sql?: string },
): Promise<CaseReply> {
  const where = inCase(call, domain, id);
  const ownSql = `SELECT case_id, title, note, filter, created_at, expires_at,
      (SELECT count() FROM cases WHERE ${where} AND event_id != '') AS pinned
    FROM cases WHERE ${where} AND event_id = '' LIMIT 1`;
  const sql = `SELECT event_id AS id, ts, message, attributes FROM cases WHERE ${where} AND event_id != ''
    ORDER BY ts DESC, id DESC LIMIT ${MOST_EVENTS}`;
  const [own, events] = await Promise.all([
    clickhouse.select<Header & { pinned: number }>(ownSql, call),
    clickhouse.select<TierRow>(sql, call),
  ]);
  const outcome = { ...events, ...asked, sql: asked.sql ?? sql, tier: 'HOT', domain };
  const indexHint = 'primary key (tenant, domain, case_id, ts)';
  if (!own.rows[0]) {
    const near = await nearDomain(clickhouse, ['cases'], domain, call);
    return envelope({ ...outcome, indexHint, rows: [], insights: [`This domain has no case "${id}".`, ...near] });
  }
  const { pinned, ...header } = own.rows[0];
  const rows = events.rows.map(withAttributes);
  const summary = `The case "${id}" keeps ${pinned} event(s) until ${header.expires_at}.`;
  const insights = [summary, ...describeEvents(rows)];
  const reply = {
    ...envelope({ ...outcome, indexHint, rows, rowCount: pinned, insights }),
    case_id: id,
    case: { ...header, filter: shorten(header.filter, 1000) },
  };
  // The title and the note take room that the envelope left for rows.
  const shown = takeWithin(reply.rows_preview, REPLY_BYTES - jsonBytes({ ...reply, rows_preview: [] }));
  return { ...reply, rows_preview: shown, truncated: reply.truncated || shown.length < pinned };
}

function inCase(call: Call, domain: string, id: string): string {
  return `${inDomain(call, domain)} AND case_id = ${literal(id)} AND ${UNEXPIRED}`;
}
