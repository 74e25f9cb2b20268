/** A row's attributes as pairs of a dotted name and JSON text, so that `{"a.b": 1}` and `{"a": {"b": 1}}` are alike. */
import { literal } from '../store/sql.ts';
import type { Bindings } from './bindings.ts';

const MOST_LEVELS = 12;
const OWN_COLUMN = /^attributes\./i;

/** What a name may be stored as, best first. A row can have a key `attributes` of its own. */
export function spellingsOf(name: string): string[] {
  return [name, OWN_COLUMN.test(name) ? name.replace(OWN_COLUMN, '') : `attributes.${name}`];
}

export function levelsOf(names: string[]): number {
  return Math.min(MOST_LEVELS, Math.max(...names.flatMap(spellingsOf).map((name) => name.split('.').length)));
}

/** The entries of so many levels. With `parents`, only the objects of those names are opened. */
export function entriesSql(bindings: Bindings, levels: number, parents?: string[]): string {
  const opens = parents ? `lowerUTF8(p.1) IN (${parents.map(folded).join(', ')})` : `match(p.2, '^"?[{]')`;
  // Read as a String, an object and JSON text both give the object.
  const children = `arrayMap(c -> (concat(p.1, '.', c.1), c.2), JSONExtractKeysAndValuesRaw(JSONExtract(p.2, 'String')))`;
  const found = [bindings.bind('JSONExtractKeysAndValuesRaw(attributes)')];
  while (found.length < levels) {
    found.push(bindings.bind(`arrayFlatten(arrayMap(p -> ${children}, arrayFilter(p -> ${opens}, ${found.at(-1)})))`));
  }
  return bindings.bind(`arrayConcat(${found.join(', ')})`);
}

/** Looks up `names` in a row whose JSON is parsed once for all of them. Each gives JSON text, or '' if it is missing. */
export class Entries {
  readonly #bindings: Bindings;
  readonly #keys: string;
  readonly #foldedKeys: string;
  readonly #values: string;

  constructor(bindings: Bindings, names: string[]) {
    const parents = names.flatMap(spellingsOf).flatMap((name) => {
      const parts = name.split('.').slice(0, -1);
      return parts.slice(0, MOST_LEVELS).map((_, at) => parts.slice(0, at + 1).join('.'));
    });
    const entries = entriesSql(bindings, levelsOf(names), [...new Set(parents)]);
    this.#bindings = bindings;
    this.#keys = bindings.bind(`${entries}.1`);
    this.#foldedKeys = bindings.bind(`arrayMap(k -> lowerUTF8(k), ${this.#keys})`);
    this.#values = bindings.bind(`${entries}.2`);
  }

  /** The key that is spelled just so comes before one in another case. */
  find(name: string): string {
    const places = spellingsOf(name).flatMap((spelling) => [
      `nullIf(indexOf(${this.#keys}, ${literal(spelling)}), 0)`,
      `nullIf(indexOf(${this.#foldedKeys}, ${folded(spelling)}), 0)`,
    ]);
    return this.#bindings.bind(`${this.#values}[coalesce(${places.join(', ')}, 0)]`);
  }

  findExactly(name: string): string {
    return this.#bindings.bind(`${this.#values}[indexOf(${this.#keys}, ${literal(name)})]`);
  }
}

export function folded(name: string): string {
  return literal(name.toLowerCase());
}
