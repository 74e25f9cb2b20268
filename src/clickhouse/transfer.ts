/** One tenant's rows of a table, to and from a file of JSON lines. The file names no tenant, so any can take it. */

import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Tenant } from '../common/call.ts';
import type { Clickhouse } from './clickhouse.ts';
import { literal, tenantKey } from './sql.ts';
import type { TierTable } from './tables.ts';

type Row = Record<string, unknown>;

export interface TableFile {
  tenant: Pick<Tenant, 'id'>;
  table: TierTable;
  path: string;
}

/** The rows that earlier imports stored. Whichever of them the table lacks has been erased since. */
export interface ArrivedRows {
  /** For a row that the table lacks. `writtenAt` is in milliseconds. */
  wasErased(row: { identity: string; userId: string; writtenAt: number }): Promise<boolean>;
  add(identities: string[]): Promise<void>;
}

export interface Imported {
  /** The file's rows that the table now holds. */
  copied: number;
  withheld: number;
}

/** The columns that tell a row from others. */
const IDENTITIES: Record<TierTable, [id: string, ...others: string[]]> = {
  events: ['id', 'domain', 'ts'],
  cases: ['event_id', 'domain', 'case_id', 'ts'],
  messages: ['id', 'session_id', 'user_id'],
  records: ['id', 'domain', 'user_id', 'session_id'],
  entities: ['id', 'domain'],
  edges: ['src', 'dst', 'relation', 'domain'],
};

/** In the others, a later `version` replaces a row. */
const EXPIRING: TierTable[] = ['events', 'cases', 'messages'];

/** Their own sort keys, which cost no sort. In one order, an unchanged table is the same file, and is backed up once. */
const ORDERS: Partial<Record<TierTable, string>> = {
  records: 'tenant, domain, user_id, id, session_id',
  entities: 'tenant, domain, id',
  edges: 'tenant, domain, src, dst, relation',
};

const BATCH_ROWS = 5000;
/** A batch's keys must fit in one query, even if every character is escaped. */
const BATCH_CHARACTERS = 3 * 2 ** 20;

/** Leaves out rows that have expired or been replaced. */
export function exportTable(
  clickhouse: Clickhouse,
  { tenant, table, path }: TableFile,
  signal: AbortSignal,
): Promise<void> {
  const live = EXPIRING.includes(table) ? 'WHERE expires_at > now64(6) AND' : 'FINAL WHERE';
  const order = ORDERS[table] ? `ORDER BY ${ORDERS[table]}` : '';
  const sql = `SELECT * EXCEPT tenant FROM ${table} ${live} tenant = ${tenantKey(tenant)} ${order}`;
  return clickhouse.toFile(sql, 'JSONEachRow', path, signal, { output_format_json_quote_64bit_integers: 1 });
}

/** Can be repeated: no row is doubled, the later version of one wins, and one that was erased stays away. */
export async function importTable(
  clickhouse: Clickhouse,
  file: TableFile,
  arrived: ArrivedRows,
  signal: AbortSignal,
): Promise<Imported> {
  const tenant = tenantKey(file.tenant);
  const total = { copied: 0, withheld: 0 };
  for await (const batch of readBatches(file.path)) {
    signal.throwIfAborted();
    const held = await heldVersions(clickhouse, file, batch, signal);
    const rows: Row[] = [];
    const identities: string[] = [];
    for (const row of batch) {
      const identity = identityOf(file.table, row);
      const version = held.get(identity);
      const facts = { identity, userId: String(row.user_id ?? ''), writtenAt: writtenAt(row) };
      if (version === undefined && (await arrived.wasErased(facts))) continue;
      identities.push(identity);
      if (version === undefined || version < Number(row.version)) rows.push({ ...row, tenant });
    }
    await clickhouse.insert(file.table, rows);
    await arrived.add(identities);
    total.copied += identities.length;
    total.withheld += batch.length - identities.length;
  }
  return total;
}

/** By identity. Rows that expire have no versions, and give zero. */
async function heldVersions(
  clickhouse: Clickhouse,
  { tenant, table }: TableFile,
  rows: Row[],
  signal: AbortSignal,
): Promise<Map<string, number>> {
  const expires = EXPIRING.includes(table);
  const columns = IDENTITIES[table];
  // An edge's source alone may have millions.
  const matched = expires ? columns.slice(0, 1) : columns;
  const keys = new Set(rows.map((row) => `(${matched.map((column) => literal(String(row[column]))).join(', ')})`));
  const found = await clickhouse.select<Row>(
    `SELECT ${columns.join(', ')}, ${expires ? 0 : 'max(version)'} AS latest FROM ${table}
     WHERE tenant = ${tenantKey(tenant)} ${expires ? 'AND expires_at > now64(6)' : ''}
       AND (${matched.join(', ')}) IN [${[...keys].join(', ')}] GROUP BY ${columns.join(', ')}`,
    signal,
  );
  return new Map(found.rows.map((row) => [identityOf(table, row), Number(row.latest)]));
}

function identityOf(table: TierTable, row: Row): string {
  return JSON.stringify(IDENTITIES[table].map((column) => row[column]));
}

/** A version counts microseconds. */
function writtenAt({ version, created_at: createdAt, ts }: Row): number {
  return version === undefined ? Date.parse(String(createdAt ?? ts)) : Number(version) / 1000;
}

async function* readBatches(path: string): AsyncIterable<Row[]> {
  const input = createReadStream(path);
  let batch: Row[] = [];
  let characters = 0;
  try {
    for await (const line of createInterface({ input })) {
      batch.push(JSON.parse(line));
      characters += line.length;
      if (batch.length < BATCH_ROWS && characters < BATCH_CHARACTERS) continue;
      yield batch;
      [batch, characters] = [[], 0];
    }
    if (batch.length > 0) yield batch;
  } finally {
    input.destroy();
  }
}
