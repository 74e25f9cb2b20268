import { checkColumnCount, MAX_NESTED_FIELDS } from '../../relations/limits.ts';
import type { ColumnType } from '../../schema/types.ts';
import type { ReadHints } from '../text/hints.ts';
import { hasSubMicroseconds, isoKind } from '../text/iso.ts';
import { isNumber, numberShape } from '../text/numbers.ts';
import { holds, type WantedType } from '../text/target.ts';
import { MAP_KEYS } from './nested.ts';
import { TextSample } from './text-sample.ts';
import { type Cell, checkNesting, entriesOf, kindOf, LONE_SURROGATE, textOf } from './values.ts';

/** What has been seen at one place in the records. */
interface Place {
  traits: Set<string>;
  strings: TextSample;
  fields: Map<string, Place>;
  /** The members of lists, and the keys and values of objects that have too many keys to be rows. */
  members?: Place;
  keys?: Place;
  values?: Place;
}

/** Whether these types hold a value does not follow from the count of its digits. */
const PROBED = new Set(['boolean', 'integer', 'real', 'uuid', 'varbinary', 'date']);

/**
 * Of any number of records, keeps the few values that decide the types: those that are unlike all before them in
 * some trait that typing looks at. Typing these gives what typing every value would.
 */
export class Witnesses {
  readonly groups = new Map<string, Cell[]>();
  private readonly root = newPlace();
  private readonly targeted: boolean;
  private readonly probes: WantedType[];
  private readonly mostKeys: number;

  constructor({ existing = [], types = {} }: ReadHints) {
    const wanted = [...existing.map(({ type }) => type), ...Object.values(types)].flatMap(partsOf);
    const byKind = new Map(wanted.map((type) => [type.kind, type]));
    this.targeted = wanted.length > 0;
    this.probes = [...byKind.values()].filter(({ kind }) => PROBED.has(kind)).map((type) => ({ type, forced: false }));
    // A column that is already a row stays one, however many keys arrive.
    this.mostKeys = byKind.has('row') ? MAX_NESTED_FIELDS : MAP_KEYS.dense;
  }

  add(records: Cell[]): void {
    for (const { value: record, row } of records) {
      for (const [key, value] of entriesOf(record)) {
        let place = this.root.fields.get(key);
        if (!place) {
          place = newPlace();
          this.root.fields.set(key, place);
          this.groups.set(key, []);
          checkColumnCount(this.groups.size);
        }
        if (this.isNew(value, place, 1)) this.groups.get(key)?.push({ value, row });
      }
    }
  }

  private isNew(value: unknown, place: Place, depth: number): boolean {
    if (value === null) return false;
    checkNesting(depth);
    const kind = kindOf(value);
    const known = place.traits.size;
    place.traits.add(kind === 'list' || kind === 'object' ? kind : kind + this.traitsOf(value));
    let found = place.traits.size > known;
    if (typeof value === 'string') found = place.strings.add(value) || found;
    else if (kind === 'list') {
      place.members ??= newPlace();
      for (const member of value as unknown[]) found = this.isNew(member, place.members, depth + 1) || found;
    } else if (kind === 'object') {
      for (const [key, member] of entriesOf(value)) found = this.isNewField(key, member, place, depth + 1) || found;
    }
    return found;
  }

  private isNewField(key: string, value: unknown, place: Place, depth: number): boolean {
    const added = !place.fields.has(key) && place.fields.size <= this.mostKeys;
    if (added) place.fields.set(key, newPlace());
    const field = place.fields.get(key);
    if (field) return this.isNew(value, field, depth) || added;
    place.keys ??= newPlace();
    place.values ??= newPlace();
    const newKey = this.isNew(key, place.keys, depth);
    return this.isNew(value, place.values, depth) || newKey;
  }

  private traitsOf(value: unknown): string {
    const text = textOf(value);
    let traits: string = typeof value;
    for (const probe of this.probes) traits += holds(probe, text) ? '+' : '-';
    if (typeof value !== 'string') return typeof value === 'boolean' ? traits : traits + numberShape(text);
    if (this.targeted && isNumber(text)) return traits + numberShape(text);
    const moment = isoKind(text);
    if (moment) return `${traits} ${moment} ${text.length} ${hasSubMicroseconds(text)}`;
    return text.search(LONE_SURROGATE) === -1 ? traits : `${traits} broken`;
  }
}

function newPlace(): Place {
  return { traits: new Set(), strings: new TextSample(), fields: new Map() };
}

function partsOf(type: ColumnType): ColumnType[] {
  if (type.kind === 'array') return partsOf(type.element);
  if (type.kind === 'map') return [type.key, type.value].flatMap(partsOf);
  return type.kind === 'row' ? [type, ...type.fields.flatMap((field) => partsOf(field.type))] : [type];
}
