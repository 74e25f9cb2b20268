import { type Column, childrenOf } from './types.ts';

/** A column, or a part of a nested one, with the id by which files hold it. */
export interface Field extends Column {
  id: number;
  /** In the order of `childrenOf`. */
  children: Field[];
}

export interface Schema {
  columns: Field[];
  /** The highest id that the table has ever given out. None is used twice, so a new column never reads old data. */
  lastFieldId: number;
}

/** Numbers the columns of a new table, depth first from 1. */
export function newSchema(columns: readonly Column[]): Schema {
  let lastFieldId = 0;
  return { columns: withIds(columns, () => ++lastFieldId), lastFieldId };
}

/** Takes an id for each field, in the order of `idsOf`. */
export function withIds(columns: readonly Column[], nextId: () => number): Field[] {
  return columns.map(({ name, type }) => ({ name, type, id: nextId(), children: withIds(childrenOf(type), nextId) }));
}

/** Depth first. */
export function idsOf(fields: readonly Field[]): number[] {
  return fields.flatMap(({ id, children }) => [id, ...idsOf(children)]);
}

export function withoutIds(fields: readonly Column[]): Column[] {
  return fields.map(({ name, type }) => ({ name, type }));
}

/** Only the schema of something that has more, such as a version. */
export function schemaOf({ columns, lastFieldId }: Schema): Schema {
  return { columns, lastFieldId };
}
