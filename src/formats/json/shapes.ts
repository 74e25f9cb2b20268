import { firstMembers, type JsonNode, type Outline, outlineOf } from './outline.ts';
import type { JsonFile } from './pieces.ts';

/** The ways in which a value can be a table. */
export type JsonTable =
  /** A list of objects. */
  | { shape: 'records'; node: JsonNode }
  /** An object with a record under each key. */
  | { shape: 'keyed'; node: JsonNode; mayBeColumns?: boolean }
  /** An object with a column under each key: a list, or an object keyed by row, as pandas writes by default. */
  | { shape: 'columns'; node: JsonNode; columns: JsonNode[] }
  /** A list of lists, perhaps with lists of its column names and its row labels beside it. */
  | { shape: 'lists'; node: JsonNode; names?: JsonNode; index?: JsonNode };

const SAMPLE = 50;
/** As many as a dataset can have, and one to show that there are more. */
export const MEMBERS_KEPT = 2001;
export const ROWS_KEY = /^(data|rows|values|records|results?|items|table)$/i;
const NAMES_KEY = /^(col(umn)?s|(column|field)_?(names|headers)|fields|headers?|meta)$/i;
const SCHEMA_KEY = /^(schema|meta(data)?|view)$/i;
const MAX_SCHEMA_DEPTH = 2;
/** A number, a date or a code, but not a word with a digit after it, such as oauth2. */
const ID = /^(?![a-z]{2,}\d$).*\d/i;
/** How pandas labels rows: by a number or a date. Under ids, a number of four digits may be a year, and so a field. */
const ROW_LABEL = /^\d[\d:.TZ -]*$/;
const ROW_NUMBER = /^(\d{1,3}|\d{10,})$/;
const FEW_COLUMNS = 20;
/** The share of all their keys that so many objects under words must have on average, to be records. */
const LEAST_FILLED: [records: number, share: number][] = [
  [10, 0.3],
  [3, 0.7],
];

/** The list that names the columns of the rows beside it, as `columns` or `schema.fields` does. */
export async function namesAmong(file: JsonFile, members: JsonNode[], depth = 0): Promise<JsonNode | undefined> {
  const list = members.find(
    ({ key, firstKind }) => NAMES_KEY.test(key) && firstKind !== undefined && firstKind !== 'list',
  );
  const schema = members.find(({ key, kind }) => SCHEMA_KEY.test(key) && kind === 'object');
  if (list || !schema || depth === MAX_SCHEMA_DEPTH) return list;
  return namesAmong(file, await firstMembers(file, schema, SAMPLE), depth + 1);
}

export function listTable(node: JsonNode, siblings: JsonNode[], names: JsonNode | undefined): JsonTable {
  if (node.firstKind !== 'list' && (node.firstKind !== undefined || !names)) return { shape: 'records', node };
  const index = siblings.find(({ key, kind }) => key === 'index' && kind === 'list');
  return { shape: 'lists', node, names, index: names && index };
}

export function holdsOnlyObjects({ kinds }: Outline): boolean {
  return [...kinds].every((kind) => kind === 'object' || kind === 'null');
}

/** The table that an object itself is. One that the caller named needs less to show for it. */
export async function objectTable(
  file: JsonFile,
  node: JsonNode,
  outline: Outline,
  isNamed: boolean,
): Promise<JsonTable | undefined> {
  const { members, count, kinds } = outline;
  const asColumns: JsonTable = { shape: 'columns', node, columns: members };
  if (kinds.has('list') && kinds.size === 1) {
    return (count > 1 || isNamed) && (await areColumnLists(file, members)) ? asColumns : undefined;
  }
  if (!kinds.has('object') || !holdsOnlyObjects(outline)) return undefined;

  const objects = members.filter(({ kind }) => kind === 'object').slice(0, SAMPLE);
  const sample: JsonNode[][] = [];
  for (const object of objects) sample.push(await firstMembers(file, object, SAMPLE));
  const hasIds = members.every(({ key }) => ID.test(key));
  if (!kinds.has('null') && count < MEMBERS_KEPT && areKeyedColumns(sample, hasIds)) return asColumns;
  const mayBeColumns = !hasIds && sample.every((fields) => kindCount(fields) <= 1);
  return areRecords(sample, hasIds) ? { shape: 'keyed', node, mayBeColumns } : undefined;
}

async function areColumnLists(file: JsonFile, lists: JsonNode[]): Promise<boolean> {
  if (lists.some(({ firstKind }) => !firstKind || firstKind === 'object' || firstKind === 'list')) return false;
  const lengths = new Set<number>();
  for (const list of lists) {
    lengths.add((await outlineOf(file, list, 0)).count);
    if (lengths.size > 1) return false;
  }
  return true;
}

/** Objects with the same keys are columns if each has values of one kind, and the kinds or the keys tell them from rows. */
function areKeyedColumns(sample: JsonNode[][], haveIds: boolean): boolean {
  const [first = []] = sample;
  const keysOf = (members: JsonNode[]): string => JSON.stringify(members.map(({ key }) => key));
  if (first.length === 0 || new Set(sample.map(keysOf)).size > 1) return false;
  if (first.every(({ key }, index) => key === String(index))) return true;
  const hasRowLabels =
    sample.length > 1 && sample.length <= Math.max(first.length, FEW_COLUMNS) && !first.some(isNested);
  if (hasRowLabels && first.every(({ key }) => (haveIds ? ROW_NUMBER : ROW_LABEL).test(key))) return true;
  const varyAcross = first.every((_, index) => kindCount(sample.map((members) => members[index] as JsonNode)) > 1);
  return first.length > 1 && varyAcross && sample.every((members) => kindCount(members) <= 1);
}

function kindCount(members: JsonNode[]): number {
  return new Set(members.map(({ kind }) => kind).filter((kind) => kind !== 'null')).size;
}

function isNested({ kind }: JsonNode): boolean {
  return kind === 'object' || kind === 'list';
}

/** The sections of a configuration share few keys. Records share most, or some if their own keys are ids. */
function areRecords(sample: JsonNode[][], haveIds: boolean): boolean {
  const keys = sample.flat().map(({ key }) => key);
  const different = new Set(keys).size;
  if (sample.length === 1)
    return haveIds && different > 0 && !sample.flat().some(({ firstKind }) => firstKind === 'object');
  if (haveIds) return keys.length > different;
  const filled = keys.length / (different * sample.length);
  return filled >= (LEAST_FILLED.find(([records]) => sample.length >= records)?.[1] ?? 1);
}
