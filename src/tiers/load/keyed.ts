/** Loads rows that replace those with the same key. */

import type { Call } from '../../common/call.ts';
import type { TierContext } from '../context.ts';
import { type KeyedTable, keyOf, prepareToReplace } from '../versions.ts';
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
    const latest = new Map(batch.map((row) => shapeRow(into, row)).map((row) => [keyOf(into, row), row]));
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
      await context.tierWriter.write(into, rows, call);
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
