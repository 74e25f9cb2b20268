/** No literal holds a control character, so a caller's text cannot pass for a reference. */
const MARK = '\u0001';
const REFERENCE = new RegExp(`${MARK}(\\d+)${MARK}`, 'g');
/** ClickHouse takes longer to plan a call than to make it, so from this many on, like calls are one over an array. */
const FEWEST_MAPPED = 8;

export type Template = (argument: string) => string;

interface Bound {
  sql: string;
  /** Above that of every expression that it refers to. */
  rank: number;
  call?: { body: string; argument: string };
  uses: number;
  /** What stands in its place, and within how many lambdas that can be. */
  written?: { sql: string; depth: number };
}

/**
 * Expressions that are worked out once a row, however often they are used. Under AND and OR, ClickHouse works out an
 * alias or a repeated expression again for each use. It does not do so with the argument of a lambda.
 */
export class Bindings {
  readonly #numbers = new Map<string, number>();
  readonly #bound: Bound[] = [];

  /** A reference to stand in for `sql`, which may hold earlier references. */
  bind(sql: string, call?: Bound['call']): string {
    if (!this.#numbers.has(sql)) {
      const rank = 1 + Math.max(0, ...this.#within(sql).map((inner) => inner.rank));
      this.#numbers.set(sql, this.#bound.push({ sql, rank, call, uses: 0 }) - 1);
    }
    return `${MARK}${this.#numbers.get(sql)}${MARK}`;
  }

  /** Binds a call on text. `template` must refer to nothing but its argument. */
  apply(template: Template, argument: string): string {
    return this.bind(template(argument), { body: template('x'), argument });
  }

  /** `body` with its references resolved. One that is used once is written in its place. */
  resolve(body: string): string {
    const layers: { name: string; sql: string }[][] = [];
    let named = 0;
    const write = (sql: string): { sql: string; depth: number } => ({
      sql: sql.replace(REFERENCE, (_, number) => this.#bound[number]?.written?.sql ?? ''),
      depth: this.#within(sql).reduce((deepest, { written }) => Math.max(deepest, written?.depth ?? 0), 0),
    });
    const pass = ({ sql, depth }: { sql: string; depth: number }): { sql: string; depth: number } => {
      const name = `v${named++}`;
      layers[depth] ??= [];
      layers[depth].push({ name, sql });
      return { sql: name, depth: depth + 1 };
    };
    for (const group of this.#groupsFor(body)) {
      if (group.length < FEWEST_MAPPED) {
        for (const one of group) one.written = one.uses === 1 ? write(one.sql) : pass(write(one.sql));
        continue;
      }
      const calls = `arrayMap(x -> ${group[0]?.call?.body}, [${group.map(({ call }) => call?.argument).join(', ')}])`;
      const { sql, depth } = pass(write(calls));
      for (const [at, one] of group.entries()) one.written = { sql: `${sql}[${at + 1}]`, depth };
    }
    return layers.reduceRight(
      (inner, layer) => {
        const [names, arrays] = [layer.map(({ name }) => name), layer.map(({ sql }) => `[${sql}]`)];
        return `arrayMap((${names.join(', ')}) -> ${inner}, ${arrays.join(', ')})[1]`;
      },
      `(${write(body).sql})`,
    );
  }

  /** What `body` needs, with its uses counted and like calls together. A group comes after those that it refers to. */
  #groupsFor(body: string): Bound[][] {
    for (const one of this.#bound) one.uses = 0;
    for (const one of this.#within(body)) one.uses += 1;
    const groups: Bound[][] = [];
    const highest = Math.max(0, ...this.#bound.map(({ rank }) => rank));
    for (let rank = highest; rank > 0; rank--) {
      const byBody = new Map<unknown, Bound[]>();
      for (const one of this.#bound.filter((other) => other.rank === rank && other.uses > 0)) {
        const key = one.call?.body ?? one;
        if (!byBody.get(key)?.push(one)) byBody.set(key, [one]);
      }
      for (const group of byBody.values()) {
        const texts = group.map(({ sql, call }) => (call && group.length >= FEWEST_MAPPED ? call.argument : sql));
        for (const inner of this.#within(texts.join())) inner.uses += 1;
        groups.push(group);
      }
    }
    return groups.reverse();
  }

  #within(sql: string): Bound[] {
    return Array.from(sql.matchAll(REFERENCE), ([, number]) => this.#bound[Number(number)] as Bound);
  }
}

export function hasReferences(sql: string): boolean {
  return sql.includes(MARK);
}
