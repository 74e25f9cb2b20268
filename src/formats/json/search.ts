import { type JsonNode, type Outline, outlineOf } from './outline.ts';
import type { JsonFile } from './pieces.ts';
import { type JsonTable, listTable, MEMBERS_KEPT, namesAmong, objectTable, ROWS_KEY } from './shapes.ts';

/** Each level is read once more, so the search is bounded to keep the time linear. */
const SEARCHED = { levels: 6, objects: 64 };

/** A table, with the members of all the objects that hold it. */
export type FoundTable = JsonTable & { around: JsonNode[] };

/** The tables inside an object, the shallower first. */
export async function findTables(file: JsonFile, root: JsonNode, rootOutline: Outline): Promise<FoundTable[]> {
  const tables: FoundTable[] = [];
  const nameLists = new Set<number>();
  const queue = [{ node: root, above: [] as JsonNode[] }];
  for (const { node, above } of queue) {
    const outline = node === root ? rootOutline : await outlineOf(file, node, MEMBERS_KEPT);
    const { members } = outline;
    const around = [...above, ...members];
    const rows = members.find(isRowList);
    const names = rows && (await namesAmong(file, members));
    if (names) nameLists.add(names.start.offset);
    const lists = members.filter(
      (member) =>
        !nameLists.has(member.start.offset) &&
        (member.firstKind === 'object' ||
          (member === rows && names) ||
          (member.firstKind === 'list' && (ROWS_KEY.test(member.key) || members.length === 1))),
    );
    tables.push(...lists.map((list) => ({ ...listTable(list, members, names), around })));
    const whole = lists.length === 0 && (await objectTable(file, node, outline, false));
    if (whole) tables.push({ ...whole, around: above });
    else if (node.path.length < SEARCHED.levels) {
      const objects = members.filter(({ kind }) => kind === 'object').sort((a, b) => b.bytes - a.bytes);
      queue.push(...objects.slice(0, SEARCHED.objects - queue.length).map((inner) => ({ node: inner, above: around })));
    }
  }
  return tables;
}

function isRowList({ key, kind, firstKind = 'list' }: JsonNode): boolean {
  return kind === 'list' && ROWS_KEY.test(key) && (firstKind === 'list' || firstKind === 'object');
}
