import { nameKey } from '../../schema/names.ts';
import { type Cell, entriesOf } from './values.ts';

/**
 * Gives a key the letter case in which it first came, so that `id` in one record and `ID` in the next are one column.
 * Spellings that meet in one record are different columns from there on.
 */
export function keyRespeller(): (record: Cell) => Cell {
  const firstSpellings = new Map<string, string>();
  const unchanged = new Set<string>();

  return (record) => {
    const keys = Object.keys(record.value as object);
    if (keys.every((key) => unchanged.has(key))) return record;
    const byName = new Map<string, string>();
    for (const key of keys) {
      const name = nameKey(key);
      const twin = byName.get(name);
      byName.set(name, key);
      if (twin !== undefined) unchanged.add(twin).add(key);
      if (firstSpellings.has(name)) continue;
      firstSpellings.set(name, key);
      unchanged.add(key);
    }
    const entries = entriesOf(record.value).map(([key, value]) => [
      unchanged.has(key) ? key : firstSpellings.get(nameKey(key)),
      value,
    ]);
    return { ...record, value: Object.fromEntries(entries) };
  };
}
