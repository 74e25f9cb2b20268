/** No literal holds a control character, so a caller's text cannot pass for a reference. */
const MARK = '\u0001';
const REFERENCE = new RegExp(`${MARK}(\\d+)${MARK}`, 'g');

/**
 * Expressions that are worked out once a row, however often they are used. Under AND and OR, ClickHouse works out an
 * alias or a repeated expression again for each use. It does not do so with the argument of a lambda.
 */
export class Bindings {
  readonly #numbers = new Map<string, number>();

  /** A reference to stand in for `sql`, which may hold earlier references. */
  bind(sql: string): string {
    if (!this.#numbers.has(sql)) this.#numbers.set(sql, this.#numbers.size);
    return `${MARK}${this.#numbers.get(sql)}${MARK}`;
  }

  /** `body` with its references resolved. One that is used once is written in its place. */
  resolve(body: string): string {
    const bound = [...this.#numbers.keys()];
    const uses = bound.map(() => 0);
    const count = (sql: string): void => {
      for (const number of referencesIn(sql)) uses[number] = (uses[number] ?? 0) + 1;
    };
    count(body);
    for (const [number, sql] of [...bound.entries()].reverse()) if (uses[number]) count(sql);

    const written: { sql: string; depth: number }[] = [];
    const layers: { name: string; sql: string }[][] = [];
    const write = (sql: string): string => sql.replace(REFERENCE, (_, number) => written[number]?.sql ?? '');
    for (const [number, sql] of bound.entries()) {
      if (!uses[number]) continue;
      const depth = Math.max(0, ...referencesIn(sql).map((inner) => written[inner]?.depth ?? 0));
      const name = `v${number}`;
      written[number] = uses[number] === 1 ? { sql: write(sql), depth } : { sql: name, depth: depth + 1 };
      if (uses[number] === 1) continue;
      layers[depth] ??= [];
      layers[depth].push({ name, sql: write(sql) });
    }
    return layers.reduceRight(
      (inner, layer) => {
        const [names, arrays] = [layer.map(({ name }) => name), layer.map(({ sql }) => `[${sql}]`)];
        return `arrayMap((${names.join(', ')}) -> ${inner}, ${arrays.join(', ')})[1]`;
      },
      `(${write(body)})`,
    );
  }
}

export function referencesIn(sql: string): number[] {
  return Array.from(sql.matchAll(REFERENCE), ([, number]) => Number(number));
}
