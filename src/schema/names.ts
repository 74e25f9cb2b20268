import { CisternError } from '../common/errors.ts';
import { didYouMean, listNames, shorten } from '../common/text.ts';

/** DuckDB's Parquet writer takes this name for an instruction. */
const RESERVED_NAME = '__duckdb_field_id';
/** SQL text cannot carry a NUL, nor UTF-8 half a surrogate pair. */
const UNWRITABLE = /[\0\p{Surrogate}]/gu;
const MAX_RENAMES_SHOWN = 8;

/** What two names share when they differ only in letter case. */
export function nameKey(name: string): string {
  return name.toLowerCase();
}

/** The column that a caller's `argument` names, in any letter case. */
export function findColumn<Named extends { name: string }>(
  columns: readonly Named[],
  name: string,
  argument: string,
): Named {
  const column = columns.find((known) => nameKey(known.name) === nameKey(name));
  if (column) return column;
  const names = columns.map((known) => known.name);
  const hint = `${didYouMean(name, names)}The columns are ${listNames(names)}.`;
  throw new CisternError('invalid_argument', `${argument} names ${shown(name)}, but there is no such column.`, hint);
}

/** Keeps names as given, but renames those that SQL could not tell apart or could not spell. */
export function uniqueNames(names: string[]): { names: string[]; warnings: string[] } {
  // A made-up name must not take one that a later column has by right.
  const given = new Set(names.map(nameKey));
  const taken = new Set([RESERVED_NAME]);
  const lastSuffixes = new Map<string, number>();
  const renames: string[] = [];

  const freeName = (stem: string): string => {
    let suffix = lastSuffixes.get(nameKey(stem)) ?? 1;
    let name = stem;
    while (given.has(nameKey(name)) || taken.has(nameKey(name))) {
      suffix += 1;
      name = `${stem}_${suffix}`;
    }
    lastSuffixes.set(nameKey(stem), suffix);
    return name;
  };

  const unique = names.map((name, index) => {
    const stem = name.trim() === '' ? `column_${index + 1}` : name.replace(UNWRITABLE, '_');
    const kept = stem === name && !taken.has(nameKey(name)) ? name : freeName(stem);
    taken.add(nameKey(kept));
    if (kept !== name) renames.push(`column ${index + 1} (${shown(name)}) is now ${shown(kept)}`);
    return kept;
  });

  if (renames.length === 0) return { names: unique, warnings: [] };
  const rest = renames.length > MAX_RENAMES_SHOWN ? `, and ${renames.length - MAX_RENAMES_SHOWN} more` : '';
  const listed = renames.slice(0, MAX_RENAMES_SHOWN).join(', ');
  return { names: unique, warnings: [`Empty, repeated or unusable names were renamed: ${listed}${rest}.`] };
}

function shown(name: string): string {
  return JSON.stringify(shorten(name, 128));
}

/** By position. Names for another number of columns are not theirs. */
export function withNames<Named extends { name: string }>(columns: Named[], names: string[] | undefined): Named[] {
  return names?.length === columns.length ? columns.map((column, at) => ({ ...column, name: names[at] })) : columns;
}
