/** Whether SQL may name a table. `name` is a dataset's or a tier table's, so it holds only word characters and a dot. */
export function mentionsName(sql: string, name: string): boolean {
  return new RegExp(`(?<!\\w)${name.replaceAll('.', '"?\\s*\\.\\s*"?')}(?!\\w)`, 'i').test(sql);
}
