/** Finds what a query needs of each table, so that less of it is read. When in doubt, it needs everything. */

import { canonicalName } from '../../common/dataset-name.ts';
import type { Condition, Needs } from '../facts.ts';
import { foldName } from '../names.ts';
import { type DuckdbNode, nodeOf, nodesOf, pathOf, textsOf } from './nodes.ts';

const OPERATORS: Record<string, Condition['operator']> = {
  COMPARE_EQUAL: '=',
  COMPARE_IN: '=',
  COMPARE_LESSTHAN: '<',
  COMPARE_LESSTHANOREQUALTO: '<=',
  COMPARE_GREATERTHAN: '>',
  COMPARE_GREATERTHANOREQUALTO: '>=',
};

const MIRRORED = { '=': '=', '<': '>', '<=': '>=', '>': '<', '>=': '<=' } as const;

/** These read columns without naming them. */
const UNNAMED = new Set(['STAR', 'POSITIONAL_REFERENCE', 'PIVOT', 'SHOW_REF']);

export function readNeeds(statement: unknown): Needs {
  const nodes = [nodeOf(statement)];
  for (const node of nodes) {
    for (const value of Object.values(node).flat())
      if (typeof value === 'object' && value) nodes.push(value as DuckdbNode);
  }
  const tables = nodes.filter(({ type }) => type === 'BASE_TABLE');
  const paths = nodes
    .filter((node) => node.class === 'COLUMN_REF')
    .map((node) => textsOf(node.column_names).map(foldName));
  const others = nodes.flatMap((node) => [
    ...textsOf(node.using_columns),
    ...(node.class === 'FUNCTION' ? pathOf(node) : []),
  ]);
  const lastNames = new Set([...paths.map((path) => path.at(-1)), ...others.map(foldName)]);
  const readsAll =
    nodes.some((node) => UNNAMED.has(String(node.class ?? node.type)) || node.ref_type === 'NATURAL') ||
    // A table's own name, as a value, is its whole row.
    tables.some((table) => table.column_name_alias !== undefined || lastNames.has(visibleName(table)));

  const conditions = new Map<string, Condition[]>();
  const counts = new Map<string, number>();
  for (const table of tables) counts.set(fullName(table), (counts.get(fullName(table)) ?? 0) + 1);
  const ctes = new Set(
    nodes.flatMap(({ cte_map: map }) => nodesOf(nodeOf(map).map).map(({ key }) => canonicalName(String(key)))),
  );
  for (const select of nodes.filter((node) => node.type === 'SELECT_NODE' && node.sample === undefined)) {
    for (const table of filteredTables(nodeOf(select.from_table))) {
      if (counts.get(fullName(table)) !== 1 || ctes.has(fullName(table))) continue;
      conditions.set(
        fullName(table),
        conjuncts(nodeOf(select.where_clause)).flatMap((node) => conditionOn(table, node) ?? []),
      );
    }
  }
  return {
    names: readsAll ? undefined : [...new Set([...paths.flat(), ...others.map(foldName)])],
    conditions: [...conditions],
  };
}

/** All the spellings of a name read the same files, so they count as one table. */
function fullName(table: DuckdbNode): string {
  return canonicalName(pathOf(table).join('.'));
}

function visibleName(table: DuckdbNode): string {
  return foldName(String(table.alias ?? pathOf(table).at(-1)));
}

/** The tables whose rows a WHERE removes just as if they had never been there. */
function filteredTables(root: DuckdbNode): DuckdbNode[] {
  // A chain of joins can be deeper than the call stack.
  const [sources, tables] = [[root], [] as DuckdbNode[]];
  for (const from of sources) {
    if (from.sample !== undefined || from.column_name_alias !== undefined) continue;
    if (from.type === 'BASE_TABLE') tables.push(from);
    if (from.type !== 'JOIN' || from.alias !== undefined || !['REGULAR', 'CROSS'].includes(String(from.ref_type)))
      continue;
    if (from.join_type === 'INNER' || from.join_type === 'LEFT') sources.push(nodeOf(from.left));
    // With USING, a bare name means the left side's column.
    if (from.join_type === 'INNER' && from.using_columns === undefined) sources.push(nodeOf(from.right));
  }
  return tables;
}

function conjuncts(node: DuckdbNode): DuckdbNode[] {
  if (node.type === 'COMPARE_BETWEEN') {
    return [
      { type: 'COMPARE_GREATERTHANOREQUALTO', left: node.input, right: node.lower },
      { type: 'COMPARE_LESSTHANOREQUALTO', left: node.input, right: node.upper },
    ];
  }
  return node.type === 'CONJUNCTION_AND' ? nodesOf(node.children).flatMap(conjuncts) : [node];
}

function conditionOn(table: DuckdbNode, node: DuckdbNode): Condition | undefined {
  const [written, sides] = [OPERATORS[String(node.type)], [nodeOf(node.left), nodeOf(node.right)]];
  const isMirrored = nodeOf(node.right).class === 'COLUMN_REF';
  const operator = written && isMirrored ? MIRRORED[written] : written;
  const [subject, ...constants] = node.children ? nodesOf(node.children) : isMirrored ? sides.reverse() : sides;
  const [column, ...qualifiers] = textsOf(subject?.column_names).map(foldName).reverse();
  const values = constants.flatMap((constant) => literalOf(constant) ?? []);
  const isOwn = qualifiers.length === 0 || qualifiers.join() === visibleName(table);
  return operator && column && isOwn && values.length === constants.length ? { column, operator, values } : undefined;
}

function literalOf(node: DuckdbNode): Condition['values'][number] | undefined {
  const type = nodeOf(node.type_expr).type_name;
  // A precision, as in TIMESTAMP(0), rounds the value.
  const isPlainCast = node.class === 'CAST' && nodeOf(node.type_expr).children === undefined;
  const isTime = isPlainCast && /^(date|timestamp(tz)?|timestamp with time zone)$/i.test(String(type));
  const { kind, text = '' } = nodeOf((isTime ? nodeOf(node.child) : node).literal);
  if (kind === 'INTEGER' && !isTime) return { kind: 'integer', text: String(text) };
  if (kind === 'NUMERIC' && !isTime) return { kind: 'number', text: String(text) };
  if (kind !== 'STRING') return undefined;
  // A date drops any time of day.
  if (isTime && /^date$/i.test(String(type)) && !/^\d{4}-\d\d-\d\d$/.test(String(text))) return undefined;
  // A plain timestamp drops any offset, so only one without is the same instant.
  if (isTime && /^timestamp$/i.test(String(type)) && /[+Z]|:.*-/.test(String(text))) return undefined;
  return { kind: isTime ? 'time' : 'text', text: String(text) };
}
