import { CisternError } from '../../common/errors.ts';
import { listNames, shorten } from '../../common/text.ts';
import { MAX_ROW_BYTES } from '../../relations/limits.ts';
import { firstMembers, type JsonNode } from './outline.ts';
import { pathOf, WHOLE_OBJECT } from './path.ts';
import type { JsonFile } from './pieces.ts';
import type { JsonTable } from './shapes.ts';

/** Keys under which an API puts what was asked for. */
const WRAPPER_KEY = /^(_embedded|body|d|data|hits|items|payload|records|response|results?|rows|values?)$/i;
/** Keys that make an object a thing of its own, and no mere wrapping. */
const IDENTITY_KEY = /^(_?id|uuid|name)$/i;
/** Beside a table this many times its size, an object looks like one by chance. */
const DWARFED = 4;
const AS_ONE_ROW = `options.path "${WHOLE_OBJECT}" reads the whole object as one row.`;

/** The table that an object is, or only wraps. There is none if it is one record or a configuration. */
export async function chooseTable(
  file: JsonFile,
  root: JsonNode,
  members: JsonNode[],
  tables: JsonTable[],
): Promise<JsonTable | undefined> {
  const rivals = withoutDetails(tables);
  const [first, second] = rivals;
  if (!first) return undefined;
  if (!second && (first.node === root || isTopList(first))) return first;
  if (!isWrapping(root, members, rivals)) return undefined;
  if (!second) return first;
  if (root.bytes <= MAX_ROW_BYTES && !(await hasSeveralRows(file, rivals))) return undefined;
  throw new CisternError(
    'bad_data',
    `The file holds several tables: ${listNames(rivals.map(pathOf), 20)}.`,
    `Name the one to read in options.path. ${AS_ONE_ROW}`,
  );
}

function isList({ shape }: JsonTable): boolean {
  return shape === 'records' || shape === 'lists';
}

function isTopList(table: JsonTable): boolean {
  return isList(table) && table.node.path.length === 1;
}

/** Leaves out what only describes the rows, such as the links in a reply's `meta`. */
function withoutDetails(tables: JsonTable[]): JsonTable[] {
  const largest = (some: JsonTable[]): number => some.reduce((most, { node }) => Math.max(most, node.bytes), 0);
  const [ofAll, atTop] = [largest(tables), largest(tables.filter(isTopList))];
  return tables.filter(
    (table) =>
      isTopList(table) || (table.node.bytes >= atTop && (isList(table) || table.node.bytes * DWARFED >= ofAll)),
  );
}

function isWrapping(root: JsonNode, members: JsonNode[], tables: JsonTable[]): boolean {
  if (root.bytes > MAX_ROW_BYTES) return true;
  if (members.some(({ key, kind }) => IDENTITY_KEY.test(key) && kind !== 'object' && kind !== 'list')) return false;
  if (tables.some((table) => isList(table) && WRAPPER_KEY.test(table.node.path[0] ?? ''))) return true;
  return tables.reduce((sum, { node }) => sum + node.bytes, 0) * 2 > root.bytes || members.length === 1;
}

async function hasSeveralRows(file: JsonFile, tables: JsonTable[]): Promise<boolean> {
  for (const { node } of tables) if ((await firstMembers(file, node, 2)).length > 1) return true;
  return false;
}

/** Says which rows were read, what was left out, and how to choose otherwise. */
export function choiceWarning(table: JsonTable, tables: JsonTable[], members: JsonNode[]): string {
  const { path } = table.node;
  const place = `"${shorten(path.join('.'), 128)}"`;
  const object = path.length > 0 ? `the object under ${place}` : 'the object';
  const beside = table.shape === 'lists' ? [table.names, table.index] : [];
  const used = new Set([path[0], ...beside.map((node) => node?.path[0])]);
  const keys = path.length > 0 ? members.map(({ key }) => key).filter((key) => !used.has(key)) : [];
  const others = tables.filter((other) => other !== table).map(pathOf);
  const hasKeyedColumns = table.shape === 'columns' && table.columns[0]?.kind === 'object';
  const sentences = [
    isList(table)
      ? `The rows were taken from the list under ${place}.`
      : `Each key of ${object} was read as a ${table.shape === 'keyed' ? 'row' : 'column'}.`,
    keys.length > 0 && `The object's other keys (${listNames(keys)}) were left out.`,
    others.length > 0 && `There are also rows at ${listNames(others)} (options.path).`,
    hasKeyedColumns &&
      `options.path "${shorten(pathOf({ shape: 'keyed', node: table.node }), 128)}" reads each as a row.`,
    !isTopList(table) && AS_ONE_ROW,
  ];
  return sentences.filter(Boolean).join(' ');
}
