import type { Span, TableSite } from '../facts.ts';

/** A name that columns can be qualified with. `site` is set for a table that has no alias. */
interface Relation {
  site: TableSite | undefined;
}

/** The relations of one FROM clause, inside those of the queries around it. */
export interface Frame {
  relations: Map<string, Relation[]>;
  outer: Frame | undefined;
}

/** A dotted name in an expression, such as `ref_market.prices.close` or `prices.*`. */
interface DottedName {
  parts: (Span & { name: string })[];
  frame: Frame;
}

export function newFrame(outer: Frame | undefined): Frame {
  return { relations: new Map(), outer };
}

/**
 * Works out which column qualifiers must change when tables are renamed.
 *
 * A renamed table gets its old name as an alias, so `prices.close` needs no change and Trino resolves it as ever. An
 * alias has no schema, so `ref_market.prices.close` loses its first part. Only where another relation is also called
 * `prices` would that change the meaning: then the table goes without the alias, and its qualifiers are renamed too.
 */
export class Relations {
  readonly #names: DottedName[] = [];

  declare(frame: Frame, name: string, site?: TableSite): void {
    const namesakes = frame.relations.get(name) ?? [];
    namesakes.push({ site });
    frame.relations.set(name, namesakes);
  }

  mention(frame: Frame, parts: DottedName['parts']): void {
    this.#names.push({ parts, frame });
  }

  /** Call it after the whole query is read, since a select list comes before its FROM. */
  resolve(): void {
    const short: [Span, TableSite][] = [];
    for (const { parts, frame } of this.#names) {
      const [first, second, third] = parts;
      if (!first || !second) continue;
      const long = third && findQualified(frame, first.name, second.name);
      if (long) {
        long.site.qualifiers.push({ start: first.start, end: second.end });
        if (long.isContested) long.site.needsAlias = false;
        continue;
      }
      const [only, rival] = findNearest(frame, first.name);
      if (only?.site && !rival) short.push([{ start: first.start, end: first.end }, only.site]);
    }
    for (const [qualifier, site] of short) if (!site.needsAlias) site.qualifiers.push(qualifier);
  }
}

function findNearest(innermost: Frame, name: string): Relation[] {
  let frame: Frame | undefined = innermost;
  while (frame && !frame.relations.has(name)) frame = frame.outer;
  return frame?.relations.get(name) ?? [];
}

/** The table that `schema.name` means, and whether `name` alone could mean something else from here. */
function findQualified(
  innermost: Frame,
  schema: string,
  name: string,
): { site: TableSite; isContested: boolean } | undefined {
  let namesakes = 0;
  for (let frame: Frame | undefined = innermost; frame; frame = frame.outer) {
    const relations = frame.relations.get(name) ?? [];
    namesakes += relations.length;
    const site = relations.find((relation) => relation.site?.parts.at(-2) === schema)?.site;
    if (site) return { site, isContested: namesakes > 1 };
    // Here the name is a field of a column of the relation called `schema`.
    if (frame.relations.has(schema)) return undefined;
  }
  return undefined;
}
