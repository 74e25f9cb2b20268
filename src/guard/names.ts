/** Folds ASCII letters only, as DuckDB does: `toLowerCase()` would turn the Kelvin sign into a `k`. */
export function foldName(name: string): string {
  return name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}
