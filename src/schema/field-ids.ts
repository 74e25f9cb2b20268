import { type Column, childrenOf } from './types.ts';

export interface Field extends Column {
  id: number;
  children: Field[];
}

/**
 * Gives columns their Iceberg field ids, depth first from 1. This order is part of the storage format.
 * Ids need no storing, because within one Iceberg table columns are only added at the end or promoted in place;
 * any other change starts a new table.
 */
export function numberColumns(columns: readonly Column[]): Field[] {
  let lastId = 0;
  const numbered = ({ name, type }: Column): Field => {
    lastId += 1;
    return { name, type, id: lastId, children: childrenOf(type).map(numbered) };
  };
  return columns.map(numbered);
}
