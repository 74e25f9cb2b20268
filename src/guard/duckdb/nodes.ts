/** An object of the tree that `json_serialize_sql` returns. */
export type Node = { readonly [key: string]: unknown };

export function isNested(value: unknown): value is Node {
  return typeof value === 'object' && value !== null;
}

export function nodeOf(value: unknown): Node {
  return isNested(value) ? value : {};
}

export function nodesOf(value: unknown): Node[] {
  return Array.isArray(value) ? value.map(nodeOf) : [];
}

export function textsOf(value: unknown): string[] {
  return Array.isArray(value) ? value.map(String) : [];
}

export function pathOf(node: Node): string[] {
  return textsOf(nodeOf(node.qualified_name).path);
}
