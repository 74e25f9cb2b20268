/** Finds which tables a query reads, and under which names, at the place of the cursor. */

import { isReserved, nameKey } from './quoting.ts';
import type { Term } from './terms.ts';

/** Every column of a stored table, or one that the query itself names. */
export type Origin = { table: string } | { column: string };

export interface Relation {
  /** Its alias, or else the parts of its name. */
  path: string[];
  origins: Origin[];
}

export interface Scope {
  wantsTable: boolean;
  ctes: Relation[];
  /** What the FROM clauses around the cursor read, each query's before those of the query that holds it. */
  sources: Relation[];
}

const oneOf = (words: string): ((term?: Term) => boolean) => {
  const set = new Set(words.split(/\s+/));
  return (term) => set.has(term?.word ?? '');
};

const endsSelect = oneOf('union except intersect');
const startsClause = oneOf('select from where group having qualify window order limit offset fetch');
const startsQuery = oneOf('select from with values table describe summarize pivot unpivot');
const takesTable = oneOf('table describe summarize pivot unpivot');
const callsWithFrom = oneOf('extract substring trim overlay');
const isCteOption = oneOf('not materialized');
const isSelectOption = oneOf('distinct all');
const followsTable = oneOf(
  'on using join inner left right full cross natural asof positional semi anti tablesample pivot unpivot with',
);

function split(terms: Term[], isSeparator: (term: Term) => boolean): Term[][] {
  const pieces: Term[][] = [[]];
  for (const term of terms) {
    if (isSeparator(term)) pieces.push([]);
    else pieces.at(-1)?.push(term);
  }
  return pieces;
}

function holdsCursor(term: Term): boolean {
  return term.cursor ?? term.group?.some(holdsCursor) ?? false;
}

/** The terms after a keyword, up to the next clause. */
function clauseOf(select: Term[], keyword: string): Term[] {
  const comparesDistinct = (at: number): boolean =>
    select[at - 1]?.word === 'distinct' && select[at - 2]?.word !== 'select';
  const starts = select.flatMap((term, at) => (startsClause(term) && !comparesDistinct(at) ? at : []));
  const found = starts.findIndex((at) => select[at]?.word === keyword);
  return found < 0 ? [] : select.slice((starts[found] ?? 0) + 1, starts[found + 1]);
}

/** Each starts with a table, a call or a subquery, and goes on with its alias and its join condition. */
function fromItems(select: Term[]): Term[][] {
  const clause = takesTable(select[0]) && !startsQuery(select[1]) ? select.slice(1, 2) : clauseOf(select, 'from');
  return joinedItems(clause);
}

function joinedItems(clause: Term[]): Term[][] {
  return split(clause, ({ word }) => word === ',' || word === 'join').flatMap((item) => {
    const inner = item[0]?.group;
    if (inner?.some(({ word }) => word === 'join') && !inner.some(startsClause)) return joinedItems(inner);
    return [item[0]?.word === 'lateral' ? item.slice(1) : item];
  });
}

function listedColumns(term?: Term): Origin[] | undefined {
  return term?.group?.flatMap(({ path }) => path?.map((column) => ({ column })) ?? []);
}

export function findRelation(relations: Relation[], path: string[]): Relation | undefined {
  const key = nameKey(path.join('.'));
  return relations.find((relation) => nameKey(relation.path.slice(-path.length).join('.')) === key);
}

function relationOf([head, ...rest]: Term[], ctes: Relation[]): Relation {
  const isCall = head?.path && rest[0]?.group;
  const tail = isCall ? rest.slice(1) : rest;
  const afterAs = tail.findIndex(({ word }) => word === 'as');
  const [alias, list] = afterAs === 0 || (isCall && afterAs > 0) ? tail.slice(afterAs + 1) : tail;
  const aliasPath = followsTable(alias) ? undefined : alias?.path;
  const name = isCall ? undefined : head?.path;
  const stored = name && (findRelation(ctes, name)?.origins ?? [{ table: nameKey(name.join('.')) }]);
  return {
    path: aliasPath ?? name ?? [],
    origins: (aliasPath && listedColumns(list)) ?? stored ?? outputsOf(head?.group ?? [], ctes),
  };
}

function sourcesOf(select: Term[], ctes: Relation[]): Relation[] {
  return fromItems(select).map((item) => relationOf(item, ctes));
}

/** The CTEs that a query adds to those around it. One that holds the cursor cannot read itself or later ones. */
function withCtes(query: Term[], outer: Relation[]): Relation[] {
  const start = query.findIndex(({ word }) => word === 'with');
  if (start < 0) return outer;
  const recursive = query[start + 1]?.word === 'recursive';
  const definitions = query.slice(start + (recursive ? 2 : 1));
  const [list = []] = split(definitions, startsClause);
  let ctes = outer;
  for (const [name, ...rest] of split(list, ({ word }) => word === ',')) {
    const [head = [], tail = []] = split(rest, ({ word }) => word === 'as');
    const body = tail.find((term) => !isCteOption(term));
    if (!name?.path || !body?.group || (holdsCursor(body) && !recursive)) break;
    ctes = [{ path: name.path, origins: listedColumns(head[0]) ?? outputsOf(body.group, ctes) }, ...ctes];
  }
  return ctes;
}

/** The columns of a subquery, as far as its text names them. */
function outputsOf(query: Term[], outer: Relation[]): Origin[] {
  if (query.length === 0) return [];
  const ctes = withCtes(query, outer);
  const [select = []] = split(query, endsSelect);
  const sources = sourcesOf(select, ctes);
  const everything = sources.flatMap(({ origins }) => origins);
  const list = clauseOf(select, 'select').filter((term) => !isSelectOption(term));
  if (list.length === 0) return everything;
  return split(list, ({ word }) => word === ',').flatMap((item): Origin[] => {
    const [first, previous, last] = [item[0], item.at(-2), item.at(-1)];
    if (first?.word === '*') return everything;
    if (first?.path?.at(-1) === '*') return findRelation(sources, first.path.slice(0, -1))?.origins ?? [];
    const column = last?.path?.at(-1);
    const isOperand = /^[^\p{L}\d'_]$/u.test(previous?.word ?? '');
    const isKeyword = previous !== undefined && previous.word !== 'as' && isReserved(last?.word ?? '');
    return column === undefined || isOperand || isKeyword ? [] : [{ column }];
  });
}

function scopeIn(query: Term[], outer: Scope): Scope {
  const ctes = withCtes(query, outer.ctes);
  const select = split(query, endsSelect).find((terms) => terms.some(holdsCursor)) ?? [];
  const items = fromItems(select);
  if (items.some(([head]) => head?.cursor)) return { ...outer, ctes, wantsTable: true };

  const at = select.findIndex(holdsCursor);
  const group = select[at]?.group;
  // A CTE comes before the query's own clauses, and sees none of its tables.
  const inCte = select[0]?.word === 'with' && !select.slice(0, at).some(startsClause);
  const others = inCte ? [] : items.filter(([head]) => head && !holdsCursor(head));
  const sources = [...others.map((item) => relationOf(item, ctes)), ...outer.sources];
  const scope = { wantsTable: false, ctes, sources };
  if (!group) return scope;
  return scopeIn(callsWithFrom(select[at - 1]) ? group.filter(({ word }) => word !== 'from') : group, scope);
}

export function scopeAtCursor(terms: Term[]): Scope {
  const statement = split(terms, ({ word }) => word === ';').find((piece) => piece.some(holdsCursor)) ?? [];
  return scopeIn(statement, { wantsTable: false, ctes: [], sources: [] });
}
