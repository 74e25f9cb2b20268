import { canonicalName, NAME_CHARACTERS } from './dataset-name.ts';

/** Whether SQL may name a table, in any spelling. `name` is a dataset's or a tier table's, so its only symbol is a dot. */
export function mentionsName(sql: string, name: string): boolean {
  const dotted = canonicalName(name).replaceAll('.', '"?\\s*\\.\\s*"?');
  return new RegExp(`(?<![${NAME_CHARACTERS}])${dotted}(?![${NAME_CHARACTERS}])`, 'u').test(canonicalName(sql));
}
