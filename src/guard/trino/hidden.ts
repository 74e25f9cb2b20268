/**
 * Connectors add columns such as `$path` to every table, and later releases add more. Trino matches a column's name by
 * Java's rules, under which `ı` is an `i`.
 */
export function isHiddenName(name: string): boolean {
  return /^\$[\p{L}\p{M}_]+$/u.test(name);
}
