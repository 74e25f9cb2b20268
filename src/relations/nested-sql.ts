import { quoteName } from '../common/sql.ts';

/** The item at hand in a list or map. An inner lambda may shadow it, since each body reads only its own item. */
export const ITEM = 'item';
export const ITEM_KEY = fieldAt(ITEM, 0);
export const ITEM_VALUE = fieldAt(ITEM, 1);

export function fieldAt(row: string, index: number): string {
  return `struct_extract_at(${row}, ${index + 1})`;
}

export function transformList(list: string, element: string): string {
  return `list_transform(${list}, lambda ${ITEM}: ${element})`;
}

export function transformMap(map: string, key: string, value: string): string {
  return `map_from_entries(${transformList(`map_entries(${map})`, `{key: ${key}, value: ${value}}`)})`;
}

/** A row of `fields` that is null where `source` is: a null row differs from a row of nulls. */
export function rebuildRow(source: string, fields: { name: string; sql: string }[]): string {
  const packed = fields.map(({ name, sql }) => `${quoteName(name)} := ${sql}`);
  return `CASE WHEN ${source} IS NOT NULL THEN struct_pack(${packed.join(', ')}) END`;
}

/** One value that is equal just where all of these are. A join or a window on hundreds of columns runs out of memory. */
export function packed(values: string[]): string {
  return `create_sort_key(${values.map((sql) => `${sql}, 'ASC NULLS LAST'`).join(', ')})`;
}
