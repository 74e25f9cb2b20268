/** Loads rows that replace those with the same key. */

import { tierRowBytes } from '../../clickhouse/usage.ts';
import type { Call } from '../../common/call.ts';
import type { TierContext } from '../context.ts';
import { type KeyedTable, keyOf, prepareToReplace, replacedBytes } from '../versions.ts';
import { storeRecords } from '../warm/store.ts';
import { type Shaped, shapeRow } from './shapes.ts';
import type { LoadInput, Stored } from './source.ts';

export async function storeKeyed(
  context: TierContext,
  { domain, into }: { domain: string; into: KeyedTable },
  source: LoadInput,
  call: Call,
): Promise<Stored> {
  const now = new Date().toISOString();
  const ownVersions = new Set<number>();
  let [given, count, replacing] = [0, 0, 0];
  for await (const batch of source.batches()) {
    given += batch.length;
    const latest = latestByKey(into, batch);
    const keys = [...latest.keys()];
    const { version, replaced } = await prepareToReplace(context, { table: into, domain, keys }, call);
    count += latest.size;
    for (const [old, rows] of replaced) {
      if (ownVersions.has(old)) count -= rows;
      else replacing += rows;
    }
    ownVersions.add(version);
    const rows = Array.from(latest.values(), (row) => ({ ...row, domain, version }));
    if (into === 'records') {
      const records = rows as unknown as Shaped<'records'>[];
      await storeRecords(
        context,
        domain,
        records.map((record) => ({ ...record, ts: record.ts || now })),
        call,
      );
    } else {
      await context.tierWriter.write(into, rows, call, () =>
        replacedBytes(context, { table: into, domain, keys, version }, call),
      );
    }
  }
  const key = into === 'edges' ? 'src, dst and relation' : 'id';
  const repeated = `${given - count} of the ${given} rows were left out, because a later one has the same ${key}.`;
  const notes = [
    ...(given > count ? [repeated] : []),
    `${count - replacing} are new, and ${replacing} replaced a stored row with the same ${key}.`,
  ];
  return { count, notes };
}

/** The most that the tenant's rows will have grown by after any batch, when each row frees the one that it replaces. */
export async function growthOfKeyed(
  context: TierContext,
  { domain, into }: { domain: string; into: KeyedTable },
  source: LoadInput,
  call: Call,
): Promise<number> {
  const sizes = new Map<string, number>();
  let [growth, most] = [0, 0];
  for await (const batch of source.batches()) {
    const latest = latestByKey(into, batch);
    const keys = [...latest.keys()].filter((key) => !sizes.has(key));
    growth -= await replacedBytes(context, { table: into, domain, keys }, call);
    for (const [key, row] of latest) {
      const bytes = tierRowBytes({ ...row, domain });
      growth += bytes - (sizes.get(key) ?? 0);
      sizes.set(key, bytes);
    }
    most = Math.max(most, growth);
    // It cannot fit, and the keys of the rest would only fill the server's memory.
    if (most > (context.settings.tenantStorageMb ?? Infinity) * 2 ** 20) break;
  }
  return most;
}

function latestByKey(into: KeyedTable, batch: unknown[]): Map<string, Shaped<KeyedTable>> {
  return new Map(batch.map((row) => shapeRow(into, row)).map((row) => [keyOf(into, row), row]));
}
