import { CisternError } from '../../common/errors.ts';
import { didYouMean, listNames, shorten } from '../../common/text.ts';
import { firstMembers, type JsonNode, outlineOf, trailTo } from './outline.ts';
import type { JsonFile } from './pieces.ts';
import { findTables } from './search.ts';
import { holdsOnlyObjects, type JsonTable, listTable, MEMBERS_KEPT, namesAmong, objectTable } from './shapes.ts';

/** The path that reads a file of one object as one row. */
export const WHOLE_OBJECT = '.';
/** Ends the path of records under keys. */
const EACH_KEY = '*';

/** What `options.path` must be to name this table. */
export function pathOf({ shape, node }: JsonTable): string {
  return [...node.path, ...(shape === 'keyed' ? [EACH_KEY] : [])].join('.');
}

export async function tableAt(file: JsonFile, root: JsonNode, path: string): Promise<JsonTable | undefined> {
  const steps = path.replace(/^\$?\.|^\$(?=\[|$)/, '').replace(/\[\*?\]$/, '');
  const eachKey = steps === EACH_KEY || steps.endsWith(`.${EACH_KEY}`);
  const trail = await trailTo(file, root, eachKey ? steps.slice(0, -2) : steps);
  const [node, parent] = trail?.reverse() ?? [];
  if (node?.kind === 'list') {
    const siblings = parent && node.firstKind !== 'object' ? await firstMembers(file, parent, MEMBERS_KEPT) : [];
    const others = siblings.filter(({ start }) => start.offset !== node.start.offset);
    return listTable(node, others, await namesAmong(file, others));
  }
  if (node?.kind !== 'object') return undefined;

  const outline = await outlineOf(file, node, MEMBERS_KEPT);
  const keyed: JsonTable | undefined = holdsOnlyObjects(outline) ? { shape: 'keyed', node } : undefined;
  if (eachKey) return keyed;
  const whole = await objectTable(file, node, outline, true);
  if (whole) return whole;
  // An object of columns and data is named as readily as its data.
  const [inside, other] = await findTables(file, node, outline);
  return inside ? (other ? undefined : inside) : keyed;
}

export function noTableAt(path: string, tables: JsonTable[]): CisternError {
  const paths = tables.map(pathOf).filter(Boolean);
  return new CisternError(
    'invalid_argument',
    `The file has no rows at options.path "${shorten(path, 128)}".`,
    paths.length > 0 ? `${didYouMean(path, paths)}It has rows at ${listNames(paths)}.` : 'Leave options.path out.',
  );
}
