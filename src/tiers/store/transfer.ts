/** One tenant's rows of a table, to and from a file of JSON lines. The file names no tenant, so any can take it. */
import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Tenant } from '../../common/call.ts';
import { literal, tenantKey } from './sql.ts';
import type { Tiers } from './tiers.ts';
import type { TierTable } from './writer.ts';

type Row = Record<string, unknown>;

export interface TableFile {
  tenant: Pick<Tenant, 'id'>;
  table: TierTable;
  path: string;
}

/** For the tables that expire and replace nothing: the columns that tell a row from others. The first is an id. */
const IDENTITIES: Partial<Record<TierTable, [string, ...string[]]>> = {
  events: ['id', 'domain', 'ts'],
  cases: ['event_id', 'domain', 'case_id', 'ts'],
  messages: ['id', 'session_id', 'user_id'],
};

const BATCH_ROWS = 5000;
const BATCH_CHARACTERS = 16 * 2 ** 20;

/** Leaves out rows that have expired or been replaced. */
export function exportTable(tiers: Tiers, { tenant, table, path }: TableFile, signal: AbortSignal): Promise<void> {
  const live = IDENTITIES[table] ? 'WHERE expires_at > now64(6) AND' : 'FINAL WHERE';
  const sql = `SELECT * EXCEPT tenant FROM ${table} ${live} tenant = ${tenantKey(tenant)}`;
  return tiers.toFile(sql, 'JSONEachRow', path, signal, { output_format_json_quote_64bit_integers: 1 });
}

/** Can be repeated: no row is doubled, and the later version of one wins. Gives the number of rows in the file. */
export async function importTable(tiers: Tiers, file: TableFile, signal: AbortSignal): Promise<number> {
  const tenant = tenantKey(file.tenant);
  let count = 0;
  for await (const batch of readBatches(file.path)) {
    signal.throwIfAborted();
    const rows = await withoutHeld(tiers, file, batch, signal);
    await tiers.insert(
      file.table,
      rows.map((row) => ({ ...row, tenant })),
    );
    count += batch.length;
  }
  return count;
}

async function withoutHeld(
  tiers: Tiers,
  { tenant, table }: TableFile,
  rows: Row[],
  signal: AbortSignal,
): Promise<Row[]> {
  const columns = IDENTITIES[table];
  if (!columns) return rows;
  const [id] = columns;
  const ids = [...new Set(rows.map((row) => literal(String(row[id]))))];
  const found = await tiers.select<Row>(
    `SELECT DISTINCT ${columns.join(', ')} FROM ${table}
     WHERE tenant = ${tenantKey(tenant)} AND expires_at > now64(6) AND ${id} IN (${ids.join(', ')})`,
    signal,
  );
  const identityOf = (row: Row): string => JSON.stringify(columns.map((column) => row[column]));
  const held = new Set(found.rows.map(identityOf));
  return rows.filter((row) => !held.has(identityOf(row)));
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
