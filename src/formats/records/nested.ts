import { CisternError } from '../../common/errors.ts';
import { MAX_NESTED_FIELDS } from '../../relations/limits.ts';
import { uniqueNames } from '../../schema/names.ts';
import type { Column, ColumnType } from '../../schema/types.ts';
import type { ReadHints } from '../text/hints.ts';
import { targetsFor, type WantedType } from '../text/target.ts';
import { cellMisfit, encodeScalars } from './scalars.ts';
import { type Cell, checkNesting, type Encoding, entriesOf, jsonString, kindOf } from './values.ts';
import { needsTextReading, type WrittenColumn, writtenType } from './written.ts';

/** Objects with more keys than this are keyed by data, such as ids. Sparse ones show it sooner. */
export const MAP_KEYS = { dense: 500, sparse: 100 };

/** The state of one read, and the place in a record that it has reached. */
export interface Walk {
  path: string;
  depth: number;
  warnings: string[];
  fields: { count: number };
  /** Where numbers or dates were left in strings. */
  written: WrittenColumn[];
}

export interface RecordField extends Encoding {
  key: string;
  name: string;
  /** It is encoded as text, and is still to be read as this. */
  pending?: WantedType;
}

/** The values under each key of these objects, with keys in the order in which they first appear. */
export function groupByKey(objects: Cell[]): Map<string, Cell[]> {
  const groups = new Map<string, Cell[]>();
  for (const { value: object, row } of objects) {
    for (const [key, value] of entriesOf(object)) {
      const cells = groups.get(key) ?? [];
      groups.set(key, cells);
      if (value !== null) cells.push({ value, row });
    }
  }
  return groups;
}

export function encodeFields(groups: Map<string, Cell[]>, hints: ReadHints, walk: Walk): RecordField[] {
  const { names, warnings } = uniqueNames([...groups.keys()]);
  walk.warnings.push(...warnings.map((warning) => (walk.path ? `In "${walk.path}": ${warning}` : warning)));
  const targets = targetsFor(names, hints);
  return [...groups].map(([key, cells], index) => {
    const name = names[index] as string;
    const path = walk.path ? `${walk.path}.${name}` : name;
    const wanted = targets[index];
    const pending = walk.depth === 0 && wanted && needsTextReading(cells, wanted, hints.options) ? wanted : undefined;
    const target: WantedType | undefined = pending ? { type: { kind: 'varchar' }, forced: true } : wanted;
    return { key, name, pending, ...encodeValues(cells, target, { ...walk, path, depth: walk.depth + 1 }) };
  });
}

/** Spells objects with their fields under the given labels. */
export function objectEncoder(fields: RecordField[], labels: string[]): Encoding['encode'] {
  const members = new Map(
    fields.map(({ key, encode }, index) => [key, { label: jsonString(labels[index] as string), encode }]),
  );
  return (object) => {
    const present = entriesOf(object).flatMap(([key, value]) => {
      const member = members.get(key);
      return member && value !== null ? `${member.label}:${member.encode(value)}` : [];
    });
    return `{${present.join(',')}}`;
  };
}

function encodeValues(cells: Cell[], wanted: WantedType | undefined, walk: Walk): Encoding {
  checkNesting(walk.depth);
  const target = wanted?.type.kind === 'unknown' ? undefined : wanted;
  if (target && cells.length === 0) return { type: target.type, encode: () => 'null' };
  const shape = target ? shapeOf(target.type) : cells[0] && kindOf(cells[0].value);
  if (shape === 'list' || shape === 'object') {
    const stranger = cells.find(({ value }) => kindOf(value) !== shape);
    if (!stranger) return shape === 'list' ? encodeLists(cells, target, walk) : encodeObjects(cells, target, walk);
    if (target) throw cellMisfit(stranger, walk.path, target);
  }
  const encoding = encodeScalars(cells, walk.path, target, walk.warnings);
  const isNested = walk.depth > 1;
  const type = !target && encoding.type.kind === 'varchar' && writtenType(cells, isNested);
  if (type) walk.written.push({ name: walk.path, type, isNested });
  return encoding;
}

function shapeOf({ kind }: ColumnType): 'list' | 'object' | undefined {
  if (kind === 'array') return 'list';
  return kind === 'row' || kind === 'map' ? 'object' : undefined;
}

function encodeMembers(cells: Cell[], target: WantedType | undefined, walk: Walk): Encoding {
  const members = cells.flatMap(({ value: container, row }) =>
    Object.values(container as object).flatMap((value) => (value === null ? [] : { value, row })),
  );
  const { type, encode } = encodeValues(members, target, { ...walk, path: `${walk.path}[]`, depth: walk.depth + 1 });
  return { type, encode: (value) => (value === null ? 'null' : encode(value)) };
}

function encodeLists(cells: Cell[], target: WantedType | undefined, walk: Walk): Encoding {
  const inner = target?.type.kind === 'array' ? { ...target, type: target.type.element } : undefined;
  const { type, encode } = encodeMembers(cells, inner, walk);
  return { type: { kind: 'array', element: type }, encode: (list) => `[${(list as unknown[]).map(encode).join(',')}]` };
}

function encodeObjects(cells: Cell[], target: WantedType | undefined, walk: Walk): Encoding {
  if (target?.type.kind === 'map') {
    const { key, value } = target.type;
    return encodeMaps(cells, { type: key, forced: true }, { ...target, type: value }, walk);
  }
  const groups = groupByKey(cells);
  if (target?.type.kind === 'row') return encodeKnownRows(cells, groups, target, target.type.fields, walk);

  const filled = [...groups.values()].reduce((sum, group) => sum + group.length, 0);
  const sparse = filled * 10 < groups.size * cells.length;
  if (groups.size > 0 && groups.size <= (sparse ? MAP_KEYS.sparse : MAP_KEYS.dense)) {
    return rowEncoding(encodeFields(groups, {}, walk), walk);
  }
  const reason = groups.size === 0 ? 'only empty objects' : `objects with ${groups.size} different keys`;
  walk.warnings.push(`Column "${walk.path}" has ${reason}, so it was stored as a map.`);
  return encodeMaps(cells, { type: { kind: 'varchar' }, forced: true }, undefined, walk);
}

function encodeKnownRows(
  cells: Cell[],
  groups: Map<string, Cell[]>,
  target: WantedType,
  known: Column[],
  walk: Walk,
): Encoding {
  // The target's fields come first, in its order and spelling, whichever of them these objects have.
  const keys = new Map([...groups.keys()].reverse().map((key) => [key.toLowerCase(), key]));
  const ordered = new Map<string, Cell[]>();
  for (const { name } of known) ordered.set(groups.has(name) ? name : (keys.get(name.toLowerCase()) ?? name), []);
  const stranger = target.forced && cells.find(({ value }) => entriesOf(value).some(([key]) => !ordered.has(key)));
  if (stranger) throw cellMisfit(stranger, walk.path, target);
  for (const [key, group] of groups) ordered.set(key, group);

  const types = Object.fromEntries(known.map(({ name, type }) => [name, type]));
  const fields = encodeFields(ordered, target.forced ? { types } : { existing: known }, walk);
  return rowEncoding(
    fields.map((field, index) => ({ ...field, name: known[index]?.name ?? field.name })),
    walk,
  );
}

function rowEncoding(fields: RecordField[], walk: Walk): Encoding {
  walk.fields.count += fields.length;
  if (walk.fields.count > MAX_NESTED_FIELDS) {
    throw new CisternError(
      'limit_exceeded',
      `The nested objects have more than ${MAX_NESTED_FIELDS} different fields in all.`,
      'Give the widest column the type varchar in `types`, to keep it as JSON text.',
    );
  }
  const names = fields.map(({ name }) => name);
  return {
    type: { kind: 'row', fields: fields.map(({ name, type }) => ({ name, type })) },
    encode: objectEncoder(fields, names),
  };
}

function encodeMaps(cells: Cell[], keyTarget: WantedType, valueTarget: WantedType | undefined, walk: Walk): Encoding {
  const keyCells = cells.flatMap(({ value, row }) => entriesOf(value).map(([key]) => ({ value: key, row })));
  const keys = encodeScalars(keyCells, walk.path, keyTarget, walk.warnings);
  const values = encodeMembers(cells, valueTarget, walk);
  return {
    type: { kind: 'map', key: keys.type, value: values.type },
    encode: (object) => {
      const members = entriesOf(object).map(([key, value]) => `${keys.encode(key)}:${values.encode(value)}`);
      return `{${members.join(',')}}`;
    },
  };
}
