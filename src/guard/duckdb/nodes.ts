/** An object of the tree that `json_serialize_sql` returns. */
export type DuckdbNode = { readonly [key: string]: unknown };

export function isNested(value: unknown): value is DuckdbNode {
  return typeof value === 'object' && value !== null;
}

export function nodeOf(value: unknown): DuckdbNode {
  return isNested(value) ? value : {};
}

export function nodesOf(value: unknown): DuckdbNode[] {
  return Array.isArray(value) ? value.map(nodeOf) : [];
}

export function textsOf(value: unknown): string[] {
  return Array.isArray(value) ? value.map(String) : [];
}

export function pathOf(node: DuckdbNode): string[] {
  return textsOf(nodeOf(node.qualified_name).path);
}
