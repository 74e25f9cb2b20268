/** A few names would close a whole table to other readers. Its schema respells them, and keeps them in `doc`. */
import { type Column, childrenOf } from '../schema/types.ts';

const DOC_PREFIX = 'Named in Cistern: ';
/** Trino adds these columns to every table. */
const RESERVED = ['$path', '$file_modified_time'];

export interface FieldName {
  name: string;
  doc?: string;
}

export function fieldName(column: Column & { id: number }, siblings: readonly Column[], isTop: boolean): FieldName {
  const { name, id } = column;
  if (!(isTop && RESERVED.includes(name.toLowerCase())) && !sharesPath(column, siblings)) return { name };
  let respelled = `${name.replace(/[.$]/g, '_')}_${id}`;
  while (siblings.some((other) => other.name.toLowerCase() === respelled.toLowerCase())) respelled += '_';
  return { name: respelled, doc: DOC_PREFIX + name };
}

export function givenName({ name, doc }: FieldName): string {
  return doc?.startsWith(DOC_PREFIX) ? doc.slice(DOC_PREFIX.length) : name;
}

/** Iceberg joins nested names with dots, and its Java library refuses a schema in which two paths read the same. */
function sharesPath(column: Column, siblings: readonly Column[]): boolean {
  if (!column.name.includes('.')) return false;
  const others = new Set(siblings.filter(({ name }) => column.name.startsWith(`${name}.`)).flatMap(pathsOf));
  return pathsOf(column).some((path) => others.has(path));
}

function pathsOf({ name, type }: Column): string[] {
  return [name, ...childrenOf(type).flatMap((child) => pathsOf(child).map((path) => `${name}.${path}`))];
}
