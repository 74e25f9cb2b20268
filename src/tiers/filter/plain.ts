/**
 * Most filters compare attributes with constants of their own type, which needs none of the readings that ClickHouse
 * gives a value. Such a filter can be tried on rows in memory.
 */
import { parseExactJson } from '../../common/json.ts';
import {
  alternativesOf,
  type FilterNode,
  leafOf,
  listed,
  type ParsedFilter,
  withoutNegation,
} from '../../guard/filter/parse.ts';
import { parseIsoTime } from '../time.ts';

/** Takes a row's attributes as JSON. Gives nothing for a row that only ClickHouse can judge. */
export type PlainTest = (attributes: string) => boolean | undefined;

type Plain = string | number;
type Test = (row: Record<string, unknown>) => boolean | undefined;

const PLAIN_NAME = /^[a-z]\w*$/i;
/** With so few digits, doubles compare as decimals do. */
const PLAIN_NUMBER = /^(\d{1,15}|\d{1,9}\.\d{1,6})$/;

const HOLDS: Record<string, (value: Plain, first: Plain, all: Plain[]) => boolean> = {
  '=': (value, first) => value === first,
  IN: (value, _, all) => all.includes(value),
  '<': (value, first) => value < first,
  '<=': (value, first) => value <= first,
  '>': (value, first) => value > first,
  '>=': (value, first) => value >= first,
  BETWEEN: (value, low, [, high = low]) => value >= low && value <= high,
};

/** Every name must be an attribute, spelled as every row spells it. */
export function plainTest(parsed: ParsedFilter): PlainTest | undefined {
  const test = groupTest(parsed, parsed.root);
  return test && ((attributes) => test(parseExactJson(attributes || '{}') as Record<string, unknown>));
}

function groupTest(parsed: ParsedFilter, root: FilterNode): Test | undefined {
  const alternatives = alternativesOf(root).map((all) => all.map((node) => node && nodeTest(parsed, node)));
  if (alternatives.flat().includes(undefined)) return undefined;
  return (row) => {
    const results = alternatives.map((all) => all.map((test) => test?.(row)));
    return results.some((all) => all.includes(undefined)) ? undefined : results.some((all) => all.every(Boolean));
  };
}

function nodeTest(parsed: ParsedFilter, node: FilterNode): Test | undefined {
  const leaf = leafOf(parsed, node);
  if (leaf?.kind === 'group') return groupTest(parsed, leaf.node);
  const written = node.operator?.toUpperCase() ?? '';
  const operator = withoutNegation(written);
  const [name, holds] = [leafOf(parsed, node.left), HOLDS[operator]];
  if (name?.kind !== 'name' || !PLAIN_NAME.test(name.value) || !holds) return undefined;

  const items = ['IN', 'BETWEEN'].includes(operator) ? listed(node.right) : [node.right];
  const constants = items.flatMap((item) => plainConstant(parsed, item, ['=', 'IN'].includes(operator)) ?? []);
  const [first] = constants;
  if (first === undefined || constants.filter((each) => typeof each === typeof first).length < items.length)
    return undefined;
  return (row) => {
    const value = Object.hasOwn(row, name.value) ? row[name.value] : null;
    // No NOT stands above this test, so what SQL calls unknown is as good as false.
    if (value === null) return false;
    if (typeof value !== typeof first) return undefined;
    return holds(value as Plain, first, constants) === (operator === written);
  };
}

/** A time has many spellings, and text has several orders. */
function plainConstant(parsed: ParsedFilter, node: FilterNode | undefined, isEquality: boolean): Plain | undefined {
  const leaf = leafOf(parsed, node);
  if (leaf?.kind === 'number') return PLAIN_NUMBER.test(leaf.value) ? Number(leaf.value) : undefined;
  const isText = leaf?.kind === 'text' && isEquality && leaf.value.isWellFormed() && !parseIsoTime(leaf.value);
  return isText ? leaf.value : undefined;
}
