/** Random typed tables, as DuckDB queries. A type is its SQL name with a source of literals. */
import fc from 'fast-check';
import { quoteName, quoteText } from '../../src/common/sql.ts';

const ODD_NAMES = [
  'Order ID',
  'a.b',
  'say "hi"',
  "it's",
  '金額 (¥)',
  'select',
  'a,b',
  '=sum',
  '100%',
  'a\\b',
  '<&>',
  '_x0041_',
];
const ODD_TEXTS = [
  '',
  ' ',
  ' a ',
  'NULL',
  'N/A',
  '00501',
  '1.50',
  'true',
  '2025-01-03',
  '=1+1',
  'a,"b";c',
  'a\r\nb\nc\r',
  '\t',
  '\\',
  '\x01',
  '_x0041_x0042_',
  '<a>&amp;',
  '{"a":1}',
];

const names = (count) =>
  fc.uniqueArray(fc.oneof(fc.constantFrom(...ODD_NAMES), fc.stringMatching(/^[a-z][a-z0-9_]{0,5}$/)), {
    minLength: count,
    maxLength: count,
  });

const texts = fc.oneof(
  fc.constantFrom(...ODD_TEXTS),
  // SQL text cannot carry a NUL.
  fc.string({ unit: 'binary', maxLength: 6 }).map((text) => text.replaceAll('\0', '')),
);

const flat = (name, values) => ({ name, literals: values.map((value) => `${quoteText(String(value))}::${name}`) });

function decimal(precision, scale) {
  const max = 10n ** BigInt(precision) - 1n;
  const spell = (units) => {
    const digits = String(units < 0 ? -units : units).padStart(scale + 1, '0');
    return `${units < 0 ? '-' : ''}${digits.slice(0, digits.length - scale)}.${digits.slice(digits.length - scale)}`;
  };
  return flat(`DECIMAL(${precision},${scale})`, fc.bigInt(-max, max).map(spell));
}

/** ISO 8601 from the year `from`, with `digits` digits of a second. */
function instants(from, digits) {
  const seconds = fc.date({ min: new Date(`${from}-01-01`), max: new Date('9999-12-31'), noInvalidDate: true });
  return fc
    .tuple(seconds, fc.nat(10 ** digits - 1))
    .map(([date, fraction]) => `${date.toISOString().slice(0, 19)}.${String(fraction).padStart(digits, '0')}`);
}

/** Each type comes in a narrow range too, because one value out of Excel's range makes its whole column text. */
const FLAT_TYPES = [
  flat('BOOLEAN', fc.boolean()),
  flat('INTEGER', fc.integer()),
  flat('BIGINT', fc.integer()),
  flat('BIGINT', fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)),
  // Adding zero turns -0 into 0, which SQL holds equal.
  ...[fc.float(), fc.integer().map((n) => n / 100)].map((values) =>
    flat(
      'FLOAT',
      values.map((n) => n + 0),
    ),
  ),
  ...[fc.double(), fc.integer().map((n) => n / 7)].map((values) =>
    flat(
      'DOUBLE',
      values.map((n) => n + 0),
    ),
  ),
  ...[decimal(3, 3), decimal(10, 2), decimal(18, 0), decimal(38, 10)],
  flat('VARCHAR', texts),
  flat('UUID', fc.uuid()),
  {
    name: 'BLOB',
    literals: fc
      .base64String({ maxLength: 12 })
      .map((text) => `from_base64('${Buffer.from(text, 'base64').toString('base64')}')`),
  },
  ...[instants('1901', 0), instants('1901', 3), instants('0001', 6)].flatMap((values) => [
    flat(
      'DATE',
      values.map((text) => text.slice(0, 10)),
    ),
    flat(
      'TIME',
      values.map((text) => text.slice(11)),
    ),
    flat('TIMESTAMP', values),
    flat(
      'TIMESTAMPTZ',
      values.map((text) => `${text}Z`),
    ),
  ]),
];

const KEY_TYPES = [flat('VARCHAR', texts), flat('INTEGER', fc.integer())];

const orNull = ({ literals }) => fc.option(literals, { nil: 'NULL' });

const arrayOf = (element) => ({
  name: `${element.name}[]`,
  literals: fc.array(orNull(element), { maxLength: 3 }).map((items) => `[${items}]`),
});

const mapOf = ([key, value]) => ({
  name: `MAP(${key.name}, ${value.name})`,
  literals: fc
    .uniqueArray(fc.tuple(key.literals, orNull(value)), { maxLength: 3, selector: ([name]) => name })
    .map((entries) => `MAP {${entries.map((entry) => entry.join(': '))}}`),
});

const rowOf = (fields) => ({
  name: `STRUCT(${fields.map(({ name, type }) => `${name} ${type.name}`)})`,
  literals: fc
    .tuple(...fields.map(({ name, type }) => orNull(type).map((value) => `${name} := ${value}`)))
    .map((values) => `struct_pack(${values})`),
});

const named = (types) =>
  names(types.length).map((list) => list.map((name, index) => ({ name: quoteName(name), type: types[index] })));

function types(depth) {
  const flatTypes = fc.constantFrom(...FLAT_TYPES);
  if (depth === 0) return flatTypes;
  const inner = types(depth - 1);
  return fc.oneof(
    { weight: 5, arbitrary: flatTypes },
    inner.map(arrayOf),
    fc.tuple(fc.constantFrom(...KEY_TYPES), inner).map(mapOf),
    fc.array(inner, { minLength: 1, maxLength: 3 }).chain(named).map(rowOf),
  );
}

export function tables({ minRows = 0, depth = 2 }) {
  const columns = fc.array(types(depth), { minLength: 1, maxLength: 12, size: 'max' }).chain(named);
  return columns.chain((list) => {
    const select = (values) =>
      `SELECT ${list.map(({ name, type }, index) => `CAST(${values[index]} AS ${type.name}) AS ${name}`).join(', ')}`;
    const noRows = `${select(list.map(() => 'NULL'))} WHERE false`;
    return fc
      .array(fc.tuple(...list.map(({ type }) => orNull(type))), { minLength: minRows, maxLength: 6 })
      .map((rows) => ({ sql: rows.map(select).join(' UNION ALL ') || noRows }));
  });
}
