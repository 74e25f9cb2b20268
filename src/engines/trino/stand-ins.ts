import { newId } from '../../common/ids.ts';
import { isHiddenName } from '../../guard/trino/hidden.ts';
import { type Column, type ColumnType, childrenOf } from '../../schema/types.ts';

/**
 * Plain names that take the place of those which Trino cannot use, for one query. A name has the same stand-in in the
 * text and in every table, at any depth, so the query means what it did.
 */
export class StandIns {
  /** By the name in lower case. */
  readonly #standIns = new Map<string, string>();
  readonly #originals = new Map<string, string>();

  /** `mentioned` holds the query's quoted names, in lower case. */
  constructor(tables: Column[][], mentioned: Set<string>) {
    for (const columns of tables) {
      const levels = levelsOf(columns);
      const unspellable = levels.flat().filter(({ name }) => mentioned.has(name.toLowerCase()) && isUnspellable(name));
      const hidden = columns.filter(({ name }) => isHiddenName(name));
      for (const { name } of [
        ...unspellable,
        ...hidden,
        ...levels.flatMap(lookLikePaths),
        ...levels.flatMap(foldAlike),
      ]) {
        if (this.of(name)) continue;
        const standIn = `name_${newId()}`;
        this.#standIns.set(name.toLowerCase(), standIn);
        this.#originals.set(standIn, name);
      }
    }
  }

  readonly of = (name: string): string | undefined => this.#standIns.get(name.toLowerCase());

  touch(columns: Column[]): boolean {
    return levelsOf(columns).some((level) => level.some(({ name }) => this.of(name)));
  }

  /** Puts the stored names back into a name, a message or a plan. */
  undo(text: string): string {
    return text.replace(/name_[\da-f]{24}/g, (found) => this.#originals.get(found) ?? found);
  }
}

/** Trino's Parquet reader confuses such columns by the names in the files, whatever the table calls them. */
export function confuseReader(columns: Column[]): boolean {
  return levelsOf(columns).some((level) => foldAlike(level).length > 0);
}

/** The columns, and the fields of each row within them. */
function levelsOf(columns: Column[]): Column[][] {
  const within = (type: ColumnType): Column[][] =>
    type.kind === 'row' ? levelsOf(type.fields) : childrenOf(type).flatMap((child) => within(child.type));
  return [columns, ...columns.flatMap(({ type }) => within(type))];
}

/** `İ` is two characters in lower case, and Trino then finds the column under neither spelling. */
function isUnspellable(name: string): boolean {
  return isHiddenName(name) || name.toLowerCase().length !== name.length;
}

/** Iceberg joins nested names with dots, and refuses a table in which two paths read the same. */
function lookLikePaths(siblings: Column[]): Column[] {
  const nested = siblings.filter(({ type }) => childrenOf(type).length > 0).map(({ name }) => `${name.toLowerCase()}.`);
  return siblings.filter(({ name }) => nested.some((start) => name.toLowerCase().startsWith(start)));
}

/** Of names that only Java takes for the same, such as `I` and `ı`, the one in ASCII stays. */
function foldAlike(siblings: Column[]): Column[] {
  const foreign = siblings.filter(({ name }) => /\P{ASCII}/u.test(name.toLowerCase()));
  if (foreign.length === 0) return [];
  const counts = new Map<string, number>();
  for (const key of siblings.map(javaKey)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return foreign.filter((column) => counts.get(javaKey(column)) !== 1);
}

/** Trino lowers a name, and `equalsIgnoreCase` then raises and lowers each letter that stays one letter. */
function javaKey({ name }: Column): string {
  return name.toLowerCase().replace(/\P{ASCII}/gu, (letter) => {
    const upper = letter.toUpperCase();
    return upper.length === letter.length ? upper.toLowerCase() : letter;
  });
}
