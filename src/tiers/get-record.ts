import { literal } from '../clickhouse/sql.ts';
import type { Call } from '../common/call.ts';
import { withAttributes } from './attributes.ts';
import type { TierContext } from './context.ts';
import { type Envelope, envelope, type TierRow } from './envelope.ts';
import { readCase } from './hot/cases.ts';
import { nearDomain } from './near-domain.ts';
import { inDomain } from './scope.ts';

export async function getRecord(
  context: TierContext,
  { domain, id, kind }: { domain: string; id: string; kind?: string },
  call: Call,
): Promise<Envelope> {
  const asked = { operation: 'get_record', startedAt: performance.now() };
  const found = kind === 'case' ? await readCase(context, domain, id, call, asked) : undefined;
  if (found?.case) return found;
  // A user's facts and messages are never read without naming the user.
  const sql = `SELECT id, kind, title, body, ts, attributes FROM records FINAL
    WHERE ${inDomain(call, domain)} AND user_id = '' AND id = ${literal(id)}`;
  const selected = await context.clickhouse.select<TierRow>(sql, call);
  const [record] = selected.rows;
  const rows = record && (kind === undefined || record.kind === kind) ? [withAttributes(record)] : [];
  // A record may have the kind "case" too.
  if (found && rows.length === 0) return found;
  const insight = record
    ? `The record "${id}" has the kind "${record.kind}", and is from ${record.ts}.`
    : `This domain has no record "${id}". For a case, pass kind "case".`;
  const near = record ? [] : await nearDomain(context.clickhouse, ['records'], domain, call);
  const indexHint = 'primary key (tenant, domain, user_id, id)';
  return envelope({ ...selected, ...asked, tier: 'WARM', domain, sql, rows, indexHint, insights: [insight, ...near] });
}
