/** A letter, then letters, digits or `_`, at most 128 in all. */
export const DATASET_NAME = /^[A-Za-z][A-Za-z0-9_]{0,127}$/;

/** Folds ASCII letters only, as DuckDB does: `toLowerCase()` would turn the Kelvin sign into a `k`. */
export function foldName(name: string): string {
  return name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}
