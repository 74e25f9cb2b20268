import type { Clickhouse } from '../../clickhouse/clickhouse.ts';
import { tenantKey } from '../../clickhouse/sql.ts';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { hashedEquals } from './delete.ts';
import { type ErasureRequest, erasedRowsOf, KINDS, type Kind } from './request.ts';

/**
 * Callers choose their own ids, so one can name several things. An erasure cannot be undone, and never guesses.
 * Returns the kind of the one thing that has the id.
 */
export async function checkUnambiguous(
  clickhouse: Clickhouse,
  request: ErasureRequest,
  call: Call,
): Promise<Kind | undefined> {
  const { id, kind, user_id: userId, session_id: sessionId } = request;
  if (id === undefined && (sessionId === undefined || userId !== undefined)) return undefined;
  const kinds: Kind[] = id === undefined ? ['record'] : kind ? [kind] : [...KINDS];
  const searches = kinds.flatMap((one) =>
    erasedRowsOf({ ...request, kind: one }, hashedEquals).map(({ table, where }) => {
      const owner = one === 'record' ? 'user_id AS owner, session_id AS chat' : "'' AS owner, '' AS chat";
      return `SELECT DISTINCT '${one}' AS sort, ${owner} FROM ${table} WHERE tenant = ${tenantKey(call.tenant)} AND ${where}`;
    }),
  );
  if (searches.length === 0) return undefined;
  const { rows } = await clickhouse.select<{ sort: Kind; users: number; sessions: number }>(
    `SELECT sort, uniqExact(owner) AS users, uniqExact(chat) AS sessions FROM (${searches.join(' UNION ALL ')}) GROUP BY sort ORDER BY sort`,
    call,
  );
  const refuse = (message: string, hint: string): never => {
    throw new CisternError('invalid_argument', `${message}, so nothing was erased.`, hint);
  };
  const found = rows.map(({ sort }) => `"${sort}"`);
  if (found.length > 1) refuse(`Things of ${found.length} kinds have this id`, `Pass kind: ${found.join(' or ')}.`);
  const { users = 0, sessions = 0 } = rows[0] ?? {};
  if (users > 1) refuse(`${users} users have this ${id === undefined ? 'session_id' : 'id'}`, 'Pass user_id too.');
  if (sessions > 1) refuse(`${sessions} sessions have a message with this id`, 'Pass session_id too.');
  return id === undefined ? undefined : rows[0]?.sort;
}
