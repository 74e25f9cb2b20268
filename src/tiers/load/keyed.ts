/** Loads rows that replace those with the same key. */
import type { Call } from '../../common/call.ts';
import type { Services } from '../../datasets/services.ts';
import { type KeyedTable, keyOf, prepareToReplace } from '../versions.ts';
import { storeRecords } from '../warm/store.ts';
import { type Shaped, shapeRow } from './shapes.ts';
import type { Source, Stored } from './source.ts';

/** The keys of one batch must fit in a statement. */
const MOST_KEY_CHARACTERS = 1_000_000;

export async function storeKeyed(
  services: Services,
  { domain, into }: { domain: string; into: KeyedTable },
  source: Source,
  call: Call,
): Promise<Stored> {
  const now = new Date().toISOString();
  const ownVersions = new Set<number>();
  let [given, count, replacing] = [0, 0, 0];
  const store = async (latest: Map<string, Shaped>): Promise<void> => {
    if (latest.size === 0) return;
    const keys = [...latest.keys()];
    const { version, replaced } = await prepareToReplace(services, { table: into, domain, keys }, call);
    count += latest.size;
    for (const [old, rows] of replaced) {
      if (ownVersions.has(old)) count -= rows;
      else replacing += rows;
    }
    ownVersions.add(version);
    const rows = Array.from(latest.values(), (row) => ({ ...row, domain, version }));
    if (into !== 'records') return services.tierWriter.write(into, rows, call);
    const records = (rows as unknown as Shaped<'records'>[]).map((record) => ({ ...record, ts: record.ts || now }));
    return storeRecords(services, domain, records, call);
  };

  for await (const batch of source.batches()) {
    given += batch.length;
    let [latest, characters] = [new Map<string, Shaped>(), 0];
    for (const row of batch) {
      const shaped = shapeRow(into, row);
      const key = keyOf(into, shaped);
      latest.set(key, shaped);
      characters += key.length;
      if (characters < MOST_KEY_CHARACTERS) continue;
      await store(latest);
      [latest, characters] = [new Map(), 0];
    }
    await store(latest);
  }
  const key = into === 'edges' ? 'src, dst and relation' : 'id';
  const repeated = `${given - count} of the ${given} rows were left out, because a later one has the same ${key}.`;
  const notes = [
    ...(given > count ? [repeated] : []),
    `${count - replacing} are new, and ${replacing} replaced a stored row with the same ${key}.`,
  ];
  return { count, notes };
}
