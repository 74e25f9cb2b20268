import { CisternError } from '../../common/errors.ts';
import { listNames, shorten } from '../../common/text.ts';
import { MAX_ROW_BYTES } from '../../relations/limits.ts';
import { firstMembers, type JsonNode } from './outline.ts';
import { pathOf, WHOLE_OBJECT } from './path.ts';
import type { JsonFile } from './pieces.ts';
import type { FoundTable } from './search.ts';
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
  tables: FoundTable[],
): Promise<FoundTable | undefined> {
  const rivals = withoutDetails(tables);
  const [first, second] = rivals;
  if (!first) return undefined;
  if (!second && (first.node === root || isTopList(first))) return first;
  if (!isWrapping(root, rivals)) return undefined;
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
function withoutDetails(tables: FoundTable[]): FoundTable[] {
  const largest = (some: JsonTable[]): number => some.reduce((most, { node }) => Math.max(most, node.bytes), 0);
  const [ofAll, atTop] = [largest(tables), largest(tables.filter(isTopList))];
  if (tables.some((table) => isTopList(table) && WRAPPER_KEY.test(table.node.key))) return tables.filter(isTopList);
  return tables.filter(
    (table) =>
      isTopList(table) || (table.node.bytes >= atTop && (isList(table) || table.node.bytes * DWARFED >= ofAll)),
  );
}

function isWrapping(root: JsonNode, tables: FoundTable[]): boolean {
  if (root.bytes > MAX_ROW_BYTES) return true;
  const surroundings = [...new Set(tables.map(({ around }) => around))];
  const isIdentity = ({ key, kind }: JsonNode): boolean =>
    IDENTITY_KEY.test(key) && kind !== 'object' && kind !== 'list';
  if (surroundings.every((around) => around.some(isIdentity))) return false;
  if (tables.some((table) => isList(table) && WRAPPER_KEY.test(table.node.path[0] ?? ''))) return true;
  const isAllThereIs = tables.every(({ node, around }) => around.length === node.path.length);
  return isAllThereIs || tables.reduce((sum, { node }) => sum + node.bytes, 0) * (tables.length + 1) > root.bytes;
}

async function hasSeveralRows(file: JsonFile, tables: JsonTable[]): Promise<boolean> {
  for (const { node } of tables) if ((await firstMembers(file, node, 2)).length > 1) return true;
  return false;
}

/** Says which rows were read, what was left out, and how to choose otherwise. */
export function choiceWarning(table: FoundTable, tables: FoundTable[]): string {
  const { path } = table.node;
  const place = `"${shorten(path.join('.'), 128)}"`;
  const object = path.length > 0 ? `the object under ${place}` : 'the object';
  const used = table.shape === 'lists' ? [table.node, table.names, table.index] : [table.node];
  const isUsed = (member: JsonNode): boolean =>
    used.some((node) => member.path.every((key, level) => key === node?.path[level]));
  const keys = table.around.filter((member) => !isUsed(member)).map((member) => member.path.join('.'));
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
    table.shape === 'keyed' &&
      table.mayBeColumns &&
      'If they are columns, as pandas writes them by default, write with orient="records".',
    !isTopList(table) && AS_ONE_ROW,
  ];
  return sentences.filter(Boolean).join(' ');
}
