import { CisternError } from '../../common/errors.ts';
import { listNames, nearest } from '../../common/text.ts';
import { nameKey } from '../../schema/names.ts';
import { presentNames } from '../../schema/shape.ts';
import type { Column } from '../../schema/types.ts';
import type { ReadHints } from '../text/hints.ts';

export interface FileColumn extends Column {
  /** As the file has it. */
  header: string;
}

const MOST_RENAMES_SHOWN = 12;

/**
 * Warns of the dataset's columns that an appended file lacks. A file that also brings others has most likely renamed
 * them, and its values would miss their columns, so it is refused.
 */
export function compareColumns(columns: FileColumn[], hints: ReadHints, hasHeader: boolean): string[] {
  const { existing = [], formerNames = [], options } = hints;
  const present = presentNames(
    { formerNames },
    columns.map(({ name }) => name),
  );
  const offered = columns.map((column, index) => ({ ...column, name: present[index] as string }));
  const accepted = new Set(Object.values(options?.rename ?? {}).map(nameKey));
  const [ours, theirs] = [existing, offered].map((some) => new Set(some.map(({ name }) => nameKey(name))));
  const lacking = existing.filter(({ name }) => !theirs?.has(nameKey(name)));
  const brought = offered.filter(({ name }) => !accepted.has(nameKey(name)) && !ours?.has(nameKey(name)));
  const names = listNames(lacking.map(({ name }) => name));
  if (lacking.length === 0) return [];
  if (brought.length === 0) return [`The file lacks ${names}, so its rows have nulls there.`];

  const sharesNone = lacking.length === existing.length;
  const headers = listNames(brought.map(({ header }) => header));
  const rename = JSON.stringify(Object.fromEntries(likelyRenames(brought, lacking, offered, existing)));
  throw new CisternError(
    'bad_data',
    sharesNone
      ? `The file shares no column with the dataset: it has ${headers}, and the dataset has ${names}.`
      : `The file lacks ${names} and brings ${headers}, so a header may have been renamed.`,
    `Check the likely names, and set options.rename: ${rename}. A header that maps to itself is added as a new column.` +
      (sharesNone && hasHeader ? ' If the first row is data, set options.header to false.' : ''),
  );
}

/** By a like name, then by place, then by type, and then what is left in order. */
function likelyRenames(
  brought: FileColumn[],
  lacking: Column[],
  offered: Column[],
  existing: Column[],
): [string, string][] {
  const free = new Set(lacking.map(({ name }) => name));
  const guesses = new Map<FileColumn, string>();
  const shown = brought.slice(0, MOST_RENAMES_SHOWN);
  const guessBy = (guess: (column: FileColumn) => string | undefined): void => {
    for (const column of shown) {
      const name = guesses.has(column) ? undefined : guess(column);
      if (name !== undefined && free.delete(name)) guesses.set(column, name);
    }
  };
  guessBy(({ name }) =>
    name.length > 2
      ? nearest(
          name,
          [...free].filter((other) => other.length > 2),
        )
      : undefined,
  );
  guessBy((column) => existing[offered.indexOf(column)]?.name);
  guessBy(({ type }) => lacking.find((other) => free.has(other.name) && other.type.kind === type.kind)?.name);
  if (brought.length === lacking.length) guessBy(() => [...free][0]);
  return shown.map((column) => [column.header, guesses.get(column) ?? column.header]);
}
