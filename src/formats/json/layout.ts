import { listNames } from '../../common/text.ts';
import { MAX_ROW_BYTES } from '../../relations/limits.ts';
import { nameKey } from '../../schema/names.ts';
import type { ColumnType } from '../../schema/types.ts';
import { readEdge } from '../text/files.ts';
import type { ReadHints } from '../text/hints.ts';
import { choiceWarning, chooseTable } from './choice.ts';
import { type JsonNode, nodeOf, outlineOf } from './outline.ts';
import { noTableAt, pathOf, tableAt, WHOLE_OBJECT } from './path.ts';
import { after, cutJson, type JsonFile, type JsonPosition } from './pieces.ts';
import { findTables } from './search.ts';
import { type JsonTable, listTable, MEMBERS_KEPT } from './shapes.ts';

/** Where the rows are in a JSON file. */
export interface JsonLayout {
  /** A table in the file's one value, or a record on each line or in each value. */
  rows: JsonTable | { shape: 'lines' | 'values'; start: JsonPosition };
  /** What names these rows in `options.path`, where the file could hold others. */
  path?: string;
  warnings: string[];
}

export async function findJsonLayout(file: JsonFile, hints: ReadHints): Promise<JsonLayout> {
  const head = (await readEdge(file.path, 'start', MAX_ROW_BYTES + 2 ** 10)).toString();
  const text = head.trimStart();
  const start = after({ offset: 0, line: 1 }, head.slice(0, head.length - text.length));
  const root = nodeOf(text, start, file.size - start.offset, []);
  const asked = hints.options?.path;
  const shape = root.kind === 'list' ? undefined : await sequenceShape(file, text, start);
  if (shape) {
    if (asked !== undefined && asked !== WHOLE_OBJECT) throw noTableAt(asked, []);
    return { rows: { shape, start }, warnings: [] };
  }
  if (root.kind === 'object') return objectLayout(file, root, hints);

  // Only a path that starts with an index can lead into a list, and trying any other would cost a pass.
  const path = asked ?? (/^\d/.test(hints.remembered?.path ?? '') ? hints.remembered?.path : undefined);
  const table = path === undefined ? undefined : await tableAt(file, root, path);
  if (asked !== undefined && !table) throw noTableAt(asked, []);
  return { rows: table ?? listTable(root, [], undefined), path: (table && pathOf(table)) || undefined, warnings: [] };
}

async function sequenceShape(
  file: JsonFile,
  text: string,
  start: JsonPosition,
): Promise<'lines' | 'values' | undefined> {
  if (isLineDelimited(text)) return 'lines';
  let count = 0;
  for await (const pieces of cutJson(file, start, 'values')) {
    count += pieces.length;
    if (count > 1) return 'values';
  }
  return undefined;
}

/** The first line may be the broken one, so the next two can speak for the file. */
function isLineDelimited(text: string): boolean {
  const [first = '', ...rest] = text.split(/\n\s*/, 3).filter(Boolean);
  return rest.length > 0 && (isObject(first) || rest.every(isObject));
}

function isObject(line: string): boolean {
  try {
    return line.startsWith('{') && Boolean(JSON.parse(line));
  } catch {
    return false;
  }
}

async function objectLayout(file: JsonFile, root: JsonNode, hints: ReadHints): Promise<JsonLayout> {
  const oneRow = { shape: 'values', start: root.start } as const;
  const asked = hints.options?.path;
  const path = asked ?? hints.remembered?.path;
  if (path === WHOLE_OBJECT) return { rows: oneRow, path, warnings: [] };

  const outline = await outlineOf(file, root, MEMBERS_KEPT, true);
  if (asked === undefined && hasKnownColumns(outline.members, hints)) return { rows: oneRow, warnings: [] };
  const named = path === undefined ? undefined : await tableAt(file, root, path);
  if (named && asked !== undefined) return { rows: named, path: pathOf(named) || undefined, warnings: [] };
  const tables = named ? [] : await findTables(file, root, outline);
  if (asked !== undefined) throw noTableAt(asked, tables);

  const table = named
    ? { ...named, around: named.node === root ? [] : outline.members }
    : await chooseTable(file, root, tables);
  if (table) return { rows: table, path: pathOf(table) || undefined, warnings: [choiceWarning(table, tables)] };
  const paths = listNames(tables.map(pathOf));
  const inside = tables.length > 0 ? ` To read the rows at ${paths} instead, name them in options.path.` : '';
  return { rows: oneRow, warnings: [`The file is one object, and was read as one row.${inside}`] };
}

/** NDJSON of one line is a record, whatever it holds, if its keys are the columns that the caller expects. */
function hasKnownColumns(members: JsonNode[], { existing = [], types = {} }: ReadHints): boolean {
  const known = new Set([...existing.map(({ name }) => name), ...Object.keys(types)].map(nameKey));
  const holdsTable = ({ kind }: ColumnType): boolean => kind === 'map' || kind === 'row' || kind === 'array';
  const isNested = [...existing.map(({ type }) => type), ...Object.values(types)].some(holdsTable);
  return isNested && members.length > 0 && members.every(({ key }) => known.has(nameKey(key)));
}
