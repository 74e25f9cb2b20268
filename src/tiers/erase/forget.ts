import { setTimeout as sleep } from 'node:timers/promises';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { takeWithin } from '../../common/json.ts';
import { listNames } from '../../common/text.ts';
import type { Services } from '../../datasets/services.ts';
import { dropFinishedReads } from '../../registry/jobs.ts';
import { blankTierReplies, readTierCopies } from '../../registry/tier-copies.ts';
import { type Envelope, envelope } from '../envelope.ts';
import { CONVERSATION } from '../scope.ts';
import { literal, tenantKey } from '../store/sql.ts';
import type { Tiers } from '../store/tiers.ts';
import type { TierTable } from '../store/writer.ts';
import { eraseStrayVectors } from '../warm/embedding/tables.ts';
import { deleteRows, hashedEquals } from './delete.ts';

const SELECTORS = ['user_id', 'session_id', 'domain', 'id'] as const;

type Selector = (typeof SELECTORS)[number];
type Selection = Partial<Record<Selector, string>>;

interface Erasable {
  table: TierTable;
  /** As callers' SQL names it. */
  name: string;
  /** The columns that each selector is looked for in. A table without one has no row that matches it. */
  columns: Partial<Record<Selector, string[]>>;
  /** Keeps older versions of a row until it merges. */
  replaces?: true;
}

const [domain, id] = [['domain'], ['id']];
const ofUser = { user_id: ['user_id'], session_id: ['session_id'], id };

const TABLES: Erasable[] = [
  { table: 'events', name: 'hot.events', columns: { domain, id } },
  { table: 'cases', name: 'hot.cases', columns: { domain, id: ['case_id', 'event_id'] } },
  { table: 'messages', name: 'hot.messages', columns: ofUser },
  { table: 'records', name: 'warm.records', columns: { ...ofUser, domain }, replaces: true },
  { table: 'entities', name: 'graph.entities', columns: { domain, id }, replaces: true },
  { table: 'edges', name: 'graph.edges', columns: { domain, id: ['src', 'dst'] }, replaces: true },
];

const DISK_POLL_MS = 100;
const DISK_WAIT_MS = 15_000;
const NAME_BYTES = 10_000;

export type ForgetReply = Envelope & { erased: Record<string, number>; derived_datasets: string[] };

export function forgetMemory(services: Services, selection: Selection, call: Call): Promise<ForgetReply> {
  const work = (): Promise<ForgetReply> => erase(services, selection, call);
  // Superseding a fact writes it again, which must not happen on either side of its erasure.
  return selection.user_id === undefined ? work() : services.tierTurns.take(call, ['facts', selection.user_id], work);
}

async function erase(services: Services, selection: Selection, call: Call): Promise<ForgetReply> {
  const startedAt = performance.now();
  const { tiers, registry } = services;
  checkSelection(selection);
  const targets = TABLES.flatMap((target) => {
    const where = conditionFor(target, selection);
    return where ? [{ ...target, where: `tenant = ${tenantKey(call.tenant)} AND ${where}` }] : [];
  });
  const erased: Record<string, number> = Object.fromEntries(TABLES.map(({ table }) => [table, 0]));
  const read = { rowsRead: 0, bytesRead: 0 };
  const statements: string[] = [];
  for (const { table, where, replaces } of (await tiers.inUse()) ? targets : []) {
    const sql = `SELECT count() AS found FROM ${table}${replaces ? ' FINAL' : ''} WHERE ${where}`;
    const { rows, rowsRead, bytesRead } = await tiers.select<{ found: number }>(sql, call.signal);
    read.rowsRead += rowsRead;
    read.bytesRead += bytesRead;
    erased[table] = rows[0]?.found ?? 0;
    if (erased[table]) statements.push(await deleteRows(tiers, table, where, call.signal));
  }
  const rows = Object.entries(erased).flatMap(([table, count]) => (count > 0 ? [{ table, erased: count }] : []));
  const total = rows.reduce((sum, row) => sum + row.erased, 0);
  const vectors = (await tiers.inUse()) ? await eraseStrayVectors(tiers, `tenant = ${tenantKey(call.tenant)}`) : [];
  const rewritten = [...rows, ...vectors.map((table) => ({ table }))];
  const offDisk = rewritten.length === 0 || (await oldPartsLeave(tiers, rewritten, call.signal));
  // Also where nothing matched: a dataset may hold events that have expired since.
  const copies = await readTierCopies(
    registry.db,
    call.tenant.id,
    targets.map(({ name }) => name),
  );
  const counts = rows.map((row) => `${row.erased} from ${row.table}`).join(', ');
  const copied = `These datasets were derived from tier tables, and may keep copies: ${listNames(copies)}. forget_dataset with purge erases one.`;
  const reply = {
    ...envelope({
      ...read,
      tier: 'ALL',
      domain: selection.domain ?? CONVERSATION,
      operation: 'forget_memory',
      sql: statements.join('; '),
      startedAt,
      rows,
      rowCount: total,
      indexHint: 'primary key (tenant)',
      insights: [
        total > 0 ? `Erased ${total} row(s): ${counts}.` : 'Nothing matched, so nothing was erased.',
        ...(offDisk ? [] : ['No query finds them now, but ClickHouse has yet to remove their old files.']),
        ...(copies.length > 0 ? [copied] : []),
      ],
    }),
    erased,
    derived_datasets: takeWithin(copies, NAME_BYTES),
  };
  await registry.commit(call, async (tx) => {
    await dropFinishedReads(tx, call.tenant.id);
    await blankTierReplies(tx, call.tenant.id, blankReply());
    return reply;
  });
  await registry.scrub();
  return reply;
}

function checkSelection({ user_id, session_id, domain, id }: Selection): void {
  const hint = 'Pass user_id, session_id or domain. Add id to user_id or domain to erase one thing.';
  if (id !== undefined && (domain ?? user_id) === undefined) {
    throw new CisternError('invalid_argument', 'An id needs a domain or a user_id.', hint);
  }
  if ((user_id ?? session_id ?? domain) === undefined) {
    throw new CisternError('invalid_argument', 'forget_memory needs to be told what to erase.', hint);
  }
}

function conditionFor({ table, columns }: Erasable, selection: Selection): string | undefined {
  const tests: string[] = [];
  for (const selector of SELECTORS) {
    const value = selection[selector];
    if (value === undefined) continue;
    const names = columns[selector];
    if (names) tests.push(`(${names.map((column) => hashedEquals(column, value)).join(' OR ')})`);
    else if (table === 'messages' && value === CONVERSATION) tests.push('true');
    else return undefined;
  }
  return tests.join(' AND ');
}

/** Waits for ClickHouse to remove the parts that the deletions replaced. False if a long query still holds one. */
async function oldPartsLeave(tiers: Tiers, tables: { table: string }[], signal: AbortSignal): Promise<boolean> {
  // Naming `_state` also lists the parts that are being removed.
  const sql = `SELECT concat(table, '/', name) AS part, _state FROM system.parts
    WHERE database = currentDatabase() AND NOT active
      AND table IN (${tables.map(({ table }) => literal(table)).join(', ')})`;
  const oldParts = async (): Promise<string[]> =>
    (await tiers.select<{ part: string }>(sql, signal)).rows.map(({ part }) => part);
  const replaced = new Set(await oldParts());
  for (const deadline = Date.now() + DISK_WAIT_MS; Date.now() < deadline; await sleep(DISK_POLL_MS)) {
    if (!(await oldParts()).some((part) => replaced.has(part))) return true;
  }
  return false;
}

/** What a retry of an earlier write is told, as its first reply may have quoted what is now erased. */
function blankReply(): Envelope {
  const insights = ['This write was already done. Its reply was erased by forget_memory.'];
  const startedAt = performance.now();
  return envelope({ tier: 'ALL', domain: '', operation: '', sql: '', startedAt, rows: [], indexHint: '', insights });
}
