/** Rebuilds a caller's filter from an allow-list. Its names and values reach ClickHouse only as escaped strings. */
import { shorten } from '../../common/text.ts';
import { literal } from '../store/sql.ts';
import { type Leaf, type Node, parseFilter } from './parse.ts';
import { refuse } from './refuse.ts';
import { among, asText, asTime, type Columns, compare, constant, leafValue, NULL, type Value } from './values.ts';

const COMPARISONS = ['=', '!=', '<>', '<', '<=', '>', '>='];
const MOST_SQL_CHARACTERS = 200_000;

/** `sql` takes its arguments as text. */
const FUNCTIONS: Record<string, { takes?: number; gives: Value['type'] | 'truth'; sql(args: string): string }> = {
  lower: { takes: 1, gives: 'text', sql: (args) => `lowerUTF8(${args})` },
  upper: { takes: 1, gives: 'text', sql: (args) => `upperUTF8(${args})` },
  trim: { takes: 1, gives: 'text', sql: (args) => `trimBoth(${args})` },
  length: { takes: 1, gives: 'number', sql: (args) => `toString(lengthUTF8(${args}))` },
  coalesce: { gives: 'any', sql: (args) => `coalesce(${args})` },
  now: { takes: 0, gives: 'time', sql: () => "now64(6, 'UTC')" },
  contains: { takes: 2, gives: 'truth', sql: (args) => `position(${args}) > 0` },
  starts_with: { takes: 2, gives: 'truth', sql: (args) => `startsWith(${args})` },
  ends_with: { takes: 2, gives: 'truth', sql: (args) => `endsWith(${args})` },
};

/** A ClickHouse condition, in parentheses. A name that is not in `columns` is a key of the `attributes` column. */
export async function compileFilter(text: string, columns: Columns): Promise<string> {
  if (text.trim() === '') return '(true)';
  const { root, leaves } = await parseFilter(text);
  const sql = new Compiler(leaves, columns).condition(root);
  return sql.length > MOST_SQL_CHARACTERS ? refuse('has too many comparisons', 'Shorten it, or use IN.') : sql;
}

class Compiler {
  readonly #leaves: Map<unknown, Leaf>;
  readonly #columns: Columns;

  constructor(leaves: Map<unknown, Leaf>, columns: Columns) {
    this.#leaves = leaves;
    this.#columns = columns;
  }

  condition(node: Node | undefined): string {
    return `(${this.#test(node ?? refuse('is incomplete'))})`;
  }

  #test(node: Node): string {
    const leaf = this.#leaf(node);
    if (leaf?.kind === 'group') return this.#test(leaf.node);
    if (isJunction(node)) return this.#chain(node);
    const operator = node.operator?.toUpperCase() ?? '';
    if (node.type === 'unary_expr' && operator === 'NOT') return `NOT ${this.condition(node.expr)}`;
    if (node.type === 'binary_expr') {
      const positive = operator.replace(/^NOT | NOT$/, '');
      const test = this.#predicate(this.#value(node.left), positive, node.right);
      return positive === operator ? test : `NOT (${test})`;
    }
    if (node.type === 'function') {
      const { gives, sql } = this.#call(node);
      if (gives === 'truth') return sql;
    }
    const value = this.#value(node);
    if (value.type !== 'any' && node.type !== 'bool') refuse('has a value where a condition is needed');
    return `${value.sql} = 'true'`;
  }

  /** The parser ranks AND and OR alike, so they are written out in their order, for ClickHouse to rank. */
  #chain(node: Node): string {
    const side = (inner: Node | undefined): string =>
      inner && isJunction(inner) ? this.#chain(inner) : this.condition(inner);
    return `${side(node.left)} ${node.operator?.toUpperCase() === 'AND' ? 'AND' : 'OR'} ${side(node.right)}`;
  }

  #predicate(value: Value, operator: string, right: Node | undefined): string {
    const comparison = COMPARISONS.find((known) => known === operator);
    if (comparison) return compare(value, comparison, this.#value(right));
    if (operator === 'IS' && right?.type === 'null') return `isNull(${value.sql})`;
    if (operator === 'IS' && right?.type === 'bool') return `ifNull(${compare(value, '=', this.#value(right))}, 0)`;
    if (operator === 'LIKE' || operator === 'ILIKE') {
      const pattern = this.#value(right).constant ?? refuse(`needs a 'pattern' after ${operator}`);
      // As in standard SQL, a backslash is an ordinary character.
      return `${asText(value)} ${operator} ${literal(pattern.replaceAll('\\', '\\\\'))}`;
    }
    const items = listed(right).map((item) => this.#value(item));
    const [low, high] = items;
    if (operator === 'IN' && low) return among(value, items);
    if (operator === 'BETWEEN' && low && high) return `${compare(value, '>=', low)} AND ${compare(value, '<=', high)}`;
    return refuse(`cannot use ${operator} in this way`);
  }

  #value(node: Node | undefined): Value {
    if (node?.type === 'null') return NULL;
    if (node?.type === 'bool') return constant('text', node.value ? 'true' : 'false');
    const leaf = this.#leaf(node);
    if (leaf) return leaf.kind === 'group' ? this.#value(leaf.node) : leafValue(leaf, this.#columns);
    if (node?.type === 'function') {
      const { gives, sql } = this.#call(node);
      if (gives !== 'truth') return { type: gives, sql };
    }
    if (node?.operator !== '-' && node?.operator !== '+') return refuse('has something else where a value is needed');
    const sign = node.operator === '-' ? '-' : '+';
    const last = this.#value(node.expr ?? node.right);
    if (node.expr && last.type === 'number' && last.constant) {
      return sign === '-' ? constant('number', `-${last.constant}`) : last;
    }
    if (node.expr || last.type !== 'interval') refuse('has arithmetic other than a time plus or minus an INTERVAL');
    return { type: 'time', sql: `(${asTime(this.#value(node.left))} ${sign} ${last.sql})` };
  }

  #leaf(node: Node | undefined): Leaf | undefined {
    return node?.type === 'column_ref' ? this.#leaves.get(node.column?.expr?.value) : undefined;
  }

  #call(node: Node): { gives: Value['type'] | 'truth'; sql: string } {
    const written = node.name?.name?.[0]?.value;
    const leaf = this.#leaves.get(written);
    const name = (leaf?.kind === 'name' ? leaf.path.join('.') : String(written)).toLowerCase();
    const known = Object.hasOwn(FUNCTIONS, name) ? FUNCTIONS[name] : undefined;
    if (!known) refuse(`cannot call ${shorten(name, 100)}`, `Its functions are ${Object.keys(FUNCTIONS).join(', ')}.`);
    const args = listed(node.args).map((arg) => asText(this.#value(arg)));
    if (args.length !== (known.takes ?? Math.max(1, args.length))) refuse(`gives ${name} ${args.length} argument(s)`);
    return { gives: known.gives, sql: known.sql(args.join(', ')) };
  }
}

function isJunction({ type, operator = '' }: Node): boolean {
  return type === 'binary_expr' && ['AND', 'OR'].includes(operator.toUpperCase());
}

function listed(node: Node | undefined): Node[] {
  return node?.type === 'expr_list' && Array.isArray(node.value) ? node.value : [];
}
