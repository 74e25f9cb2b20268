/** The tool call that does what a refused statement would. It only words a hint: nothing here is ever run. */

import { nameInSql } from '../common/sql.ts';
import { scanSql, syntaxOf, type Token } from './tokens.ts';

/** A longer hint would be cut, and half a call misleads. */
const MOST_CHARACTERS = 1200;

/** Constraints and the like, which a dataset's column does not have. */
const BEYOND_A_TYPE =
  'not constraint primary foreign unique index check references generated as comment collate after first using';

type ToolCall = [tool: string, args: Record<string, unknown>];

/** A run of a statement's tokens, which is taken apart from its front. */
class Words {
  readonly #sql: string;
  #tokens: Token[];

  constructor(sql: string, tokens: Token[]) {
    this.#sql = sql;
    this.#tokens = tokens;
  }

  /** What is left, as it was written. */
  get text(): string {
    return this.#sql.slice(this.#tokens[0]?.start ?? 0, this.#tokens.at(-1)?.end ?? 0);
  }

  /** Takes these words if they come next. */
  skip(phrase: string): boolean {
    const words = phrase.split(' ');
    const found = words.every((word, at) => syntaxOf(this.#tokens[at]) === word);
    if (found) this.#tokens = this.#tokens.slice(words.length);
    return found;
  }

  /** Whether any of these words stands outside all brackets. */
  has(words: string): boolean {
    return words.split(' ').some((word) => this.split(word).length > 1);
  }

  /** Takes a name, and gives its parts as they were written. */
  path(): string[] {
    const [token] = this.#tokens.splice(0, 1);
    const name =
      token?.kind === 'word' ? this.#sql.slice(token.start, token.end) : token?.kind === 'name' && token.value;
    return name ? [name, ...(this.skip('.') ? this.path() : [])] : untranslatable();
  }

  column(): string {
    return this.path().at(-1) ?? '';
  }

  /** The runs between those `separator`s that are outside all brackets and every CASE. */
  split(separator: string): Words[] {
    const runs: Token[][] = [[]];
    let depth = 0;
    for (const [at, token] of this.#tokens.entries()) {
      const word = syntaxOf(token);
      if (['(', '[', '{', 'case'].includes(word)) depth += 1;
      if ([')', ']', '}', 'end'].includes(word)) depth -= 1;
      if (depth === 0 && word === separator && syntaxOf(this.#tokens[at - 1]) !== 'distinct') runs.push([]);
      else runs.at(-1)?.push(token);
    }
    return runs.map((run) => new Words(this.#sql, run));
  }

  /** Takes a list in brackets, if one comes next. */
  list(): Words[] | undefined {
    if (syntaxOf(this.#tokens[0]) !== '(' || ['select', 'with', 'values'].includes(syntaxOf(this.#tokens[1])))
      return undefined;
    const inside = this.#tokens.splice(0, this.#tokens.findIndex((token) => syntaxOf(token) === ')') + 1);
    return new Words(this.#sql, inside.slice(1, -1)).split(',');
  }
}

class Untranslatable extends Error {}

function untranslatable(): never {
  throw new Untranslatable();
}

/** Nothing for a statement of another kind, or one that no single call matches. */
export function equivalentCall(sql: string): string | undefined {
  const tokens = scanSql(sql).tokens.filter((token) => syntaxOf(token) !== ';');
  try {
    const [tool, args] = translate(new Words(sql, tokens));
    const call = `${tool} ${JSON.stringify(args)}`;
    return call.length <= MOST_CHARACTERS ? call : undefined;
  } catch (error) {
    if (error instanceof Untranslatable) return undefined;
    throw error;
  }
}

function translate(words: Words): ToolCall {
  if (words.has('returning')) return untranslatable();
  if (words.skip('insert into')) return insertion(words);
  if (words.skip('merge into')) return merger(words);
  const edit = words.skip('update') ? update : words.skip('alter table') ? alteration : deletion;
  if (edit === deletion && !['delete from', 'truncate table', 'truncate'].some((opening) => words.skip(opening)))
    return untranslatable();
  const name = words.path().join('.');
  return ['update_dataset', { name, ...edit(words) }];
}

function update(words: Words): object {
  const [changes = words, where] = words.split('where');
  if (!changes.skip('set') || changes.has('from default') || words.has('order limit')) return untranslatable();
  return { set: assignments(changes), where: where?.text ?? 'true' };
}

function deletion(words: Words): object {
  if (words.text === '') return { delete_where: 'true' };
  return words.skip('where') && !words.has('order limit') ? { delete_where: words.text } : untranslatable();
}

function assignments(words: Words): Record<string, string> {
  return Object.fromEntries(
    words.split(',').map((each) => [each.column(), each.skip('=') ? each.text : untranslatable()]),
  );
}

/** Several clauses are one call only if they are of one kind, since a call takes its parts in an order of its own. */
function alteration(words: Words): object {
  const [first = {}, ...others] = words.split(',').map(alterClause);
  if (others.length === 0) return first;
  const clauses = [first, ...others];
  if (clauses.every((clause) => clause.drop_columns))
    return { drop_columns: clauses.flatMap((clause) => clause.drop_columns) };
  const kind = ['add_columns', 'types'].find((name) => clauses.every((clause) => clause[name])) ?? untranslatable();
  return { [kind]: Object.assign({}, ...clauses.map((clause) => clause[kind])) };
}

function alterClause(words: Words): Record<string, unknown> {
  if (words.skip('rename to')) return { rename: words.column() };
  const verb = ['rename', 'drop', 'add', 'alter', 'modify'].find((word) => words.skip(word)) ?? untranslatable();
  for (const optional of ['column', 'if exists', 'if not exists']) words.skip(optional);
  if (words.has(BEYOND_A_TYPE)) return untranslatable();
  const column = words.column();
  if (verb === 'drop') return words.text === '' ? { drop_columns: [column] } : untranslatable();
  if (verb === 'rename') return words.skip('to') ? { rename_columns: { [column]: words.column() } } : untranslatable();
  if (verb === 'add') {
    const [type, value] = words.split('default');
    if (type?.has('null')) return untranslatable();
    return { add_columns: { [column]: `CAST(${value?.text ?? 'NULL'} AS ${type?.text})` } };
  }
  const isRetype = verb === 'modify' || words.skip('set data type') || words.skip('type');
  return isRetype && !words.has('default') ? { types: { [column]: words.text } } : untranslatable();
}

function insertion(words: Words): ToolCall {
  const name = words.path().join('.');
  const columns = words.list()?.map(({ text }) => text);
  if (words.has('conflict duplicate')) return untranslatable();
  // The first half checks the dataset and its columns, and makes the call a step.
  const union = words.skip('by name') ? 'UNION ALL BY NAME' : 'UNION ALL';
  const sql = `SELECT ${columns?.join(', ') ?? '*'} FROM ${nameInSql(name)} WHERE false ${union} (${words.text})`;
  return ['derive_dataset', { new_name: name, sql, mode: 'append' }];
}

/** Only a merge that is an upsert: it updates what matches on equal columns, and inserts the rest with the same values. */
function merger(words: Words): ToolCall {
  const name = words.path().join('.');
  const [head = words, updating, inserting, ...others] = words.split('when');
  const [source, condition] = head.split('using')[1]?.split('on') ?? [];
  const isUpsert = updating?.skip('matched then update') && inserting?.skip('not matched then insert');
  if (!source || !condition || !isUpsert || !updating || !inserting || others.length > 0) return untranslatable();
  const equalities = (condition.list()?.[0] ?? condition).split('and').map((equality) => equality.split('='));
  const set = updating.skip('set') && updating.text !== '*' ? assignments(updating) : undefined;
  const columns = inserting.list();
  const values = inserting.skip('values') ? inserting.list() : undefined;
  const selected = (columns ?? []).map((column, at) => ({
    alias: column.text,
    name: column.column(),
    sql: values?.[at]?.text,
  }));
  // An upsert finds a row by the value that it would insert, so that must be the very one which is compared.
  const key = equalities.map((sides) => {
    const texts = sides.map(({ text }) => text);
    const names = sides.map((side) => [side.column(), side.text].join(''));
    const inserted = selected.find((each) =>
      texts.some((text, at) => each.sql === text && each.name === names[1 - at]),
    );
    const name = set ? inserted?.name : names[0] === names[1] && names[0];
    return sides.length === 2 && name ? name : untranslatable();
  });
  const agrees = set
    ? selected.every((each) => (set[each.name] ?? (key.includes(each.name) && each.sql)) === each.sql) &&
      Object.keys(set).every((column) => selected.some((each) => each.name === column))
    : !columns && !values;
  if (!agrees) return untranslatable();
  const list = selected.map(({ alias, sql }) => `${sql} AS ${alias}`).join(', ') || '*';
  return ['derive_dataset', { new_name: name, sql: `SELECT ${list} FROM ${source.text}`, mode: 'upsert', key }];
}
