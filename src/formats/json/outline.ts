import { parsePiece } from './parse.ts';
import { after, cutJson, type JsonFile, type JsonPosition, type Piece } from './pieces.ts';

type NodeKind = 'list' | 'object' | 'text' | 'null' | 'boolean' | 'number';

/** A value in a JSON file, known by its place and its first characters. */
export interface JsonNode {
  /** In a list, its index. */
  key: string;
  /** The keys that lead to it from the top. */
  path: string[];
  start: JsonPosition;
  bytes: number;
  kind: NodeKind;
  /** The kind of a list's first member, unless it is empty. */
  firstKind?: NodeKind;
}

/** The first members of a list or an object, and what is known of all of them. */
export interface Outline {
  members: JsonNode[];
  count: number;
  kinds: Set<NodeKind>;
}

const LABEL = /^("[^"\\]*(?:\\.[^"\\]*)*")\s*:\s*/;
const ESCAPE = /[\\\p{Cc}]/u;
const KINDS: Record<string, NodeKind> = {
  '[': 'list',
  '{': 'object',
  '"': 'text',
  n: 'null',
  t: 'boolean',
  f: 'boolean',
};

export function nodeOf(text: string, start: JsonPosition, bytes: number, path: string[]): JsonNode {
  const kindAt = (character = ''): NodeKind => KINDS[character] ?? 'number';
  const [, first] = /^\[\s*([^\s\]])/.exec(text) ?? [];
  return {
    key: path.at(-1) ?? '',
    path,
    start,
    bytes,
    kind: kindAt(text[0]),
    firstKind: first ? kindAt(first) : undefined,
  };
}

export function piecesIn(file: JsonFile, { start, bytes }: JsonNode, batchBytes = bytes): AsyncIterable<Piece[]> {
  return cutJson(file, start, 'members', Math.min(bytes, batchBytes));
}

/** The key and the value of a piece of an object. */
export function splitMember(piece: Piece): { key: string; value: Piece } {
  const [label = '', quoted] = LABEL.exec(piece.text) ?? [];
  // With no key the piece is broken, and the parser says how.
  const key =
    quoted && !ESCAPE.test(quoted)
      ? quoted.slice(1, -1)
      : String(parsePiece({ ...piece, text: quoted ?? `{${piece.text}}`, tooLong: false }));
  const { offset, line } = after(piece, label);
  const bytes = piece.bytes - (offset - piece.offset);
  return { key, value: { offset, line, text: piece.text.slice(label.length), bytes, tooLong: piece.tooLong } };
}

/** The first `checked` members are parsed if they are short enough, for those that are left out are never parsed again. */
export async function* membersOf(file: JsonFile, parent: JsonNode, checked = 0): AsyncIterable<JsonNode[]> {
  let index = 0;
  for await (const pieces of piecesIn(file, parent)) {
    yield pieces.map((piece) => {
      const { key, value } = parent.kind === 'list' ? { key: String(index), value: piece } : splitMember(piece);
      if (index++ < checked && !value.tooLong) parsePiece(value);
      return nodeOf(value.text, { offset: value.offset, line: value.line }, value.bytes, [...parent.path, key]);
    });
  }
}

export async function outlineOf(file: JsonFile, parent: JsonNode, kept: number, check = false): Promise<Outline> {
  const outline: Outline = { members: [], count: 0, kinds: new Set() };
  for await (const members of membersOf(file, parent, check ? kept : 0)) {
    for (const member of members) {
      // A copy of the key, because a slice would keep all the text of its member in memory.
      if (outline.count++ < kept) outline.members.push(structuredClone(member));
      outline.kinds.add(member.kind);
    }
  }
  return outline;
}

export async function firstMembers(file: JsonFile, parent: JsonNode, count: number): Promise<JsonNode[]> {
  let first: JsonNode[] = [];
  for await (const members of membersOf(file, parent)) {
    first = first.concat(members);
    if (first.length >= count) break;
  }
  return structuredClone(first.slice(0, count));
}

/** The value at a path such as `data.orders` or `pages[0].rows`, and those that hold it, from the top down. */
export async function trailTo(file: JsonFile, node: JsonNode, path: string): Promise<JsonNode[] | undefined> {
  if (path === '') return [node];
  if (node.kind !== 'list' && node.kind !== 'object') return undefined;
  const steps = path.replace(/^\[(\d+)\]/, '$1');
  for await (const members of membersOf(file, node)) {
    // Keys may have dots in them, so the path is matched and not split.
    for (const member of members.filter(({ key }) => steps.startsWith(key))) {
      const rest = steps.slice(member.key.length);
      const trail = rest !== steps && /^($|[.[])/.test(rest) && (await trailTo(file, member, rest.replace(/^\./, '')));
      if (trail) return [node, ...trail];
    }
  }
  return undefined;
}
