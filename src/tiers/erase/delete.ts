import { sha256 } from '../../common/ids.ts';
import type { Tiers } from '../store/tiers.ts';
import type { TierTable } from '../store/writer.ts';

/** Compares by hash, because ClickHouse keeps the text of each deletion in a file beside the table. */
export function hashedEquals(column: string, value: string): string {
  return `SHA256(${column}) = unhex('${sha256(value)}')`;
}

/** Rewrites the parts that hold the rows, where a plain DELETE would only hide them. Returns the statement. */
export async function deleteRows(tiers: Tiers, table: TierTable, where: string, signal: AbortSignal): Promise<string> {
  const sql = `ALTER TABLE ${table} DELETE WHERE ${where}`;
  await tiers.command(sql, signal, { mutations_sync: 2 });
  return sql;
}
