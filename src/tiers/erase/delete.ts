import { randomInt } from 'node:crypto';
import type { Asker, Clickhouse } from '../../clickhouse/clickhouse.ts';
import type { TierTable } from '../../clickhouse/tables.ts';
import { sha256 } from '../../common/ids.ts';

/** Compares by hash, because ClickHouse keeps the text of a deletion in a file beside the table while it runs. */
export function hashedEquals(column: string, value: string): string {
  return `SHA256(${column}) = unhex('${sha256(value)}')`;
}

/** Rewrites the parts that hold the rows, where a plain DELETE would only hide them. */
export async function deleteRows(clickhouse: Clickhouse, table: TierTable, where: string, asker: Asker): Promise<void> {
  const mark = randomInt(2 ** 47, 2 ** 48);
  await clickhouse.command(`ALTER TABLE ${table} DELETE WHERE ${where} AND ${mark} != 0`, asker, { mutations_sync: 2 });
  // A short id can be guessed from its hash. Killing a finished deletion removes its file, but would fail a call that
  // still waits for it, so those of others are left until they are old.
  await clickhouse.command(
    `KILL MUTATION WHERE database = currentDatabase() AND table = '${table}'
       AND (position(command, '${mark}') > 0 OR is_done AND create_time < now() - INTERVAL 1 HOUR)`,
    asker,
  );
}
