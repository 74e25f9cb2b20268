import fc from 'fast-check';
import { expect, test } from 'vitest';
import { evolve, evolveTo, NO_COLUMNS } from '../../src/schema/evolve.ts';
import { idsOf, newSchema, withoutIds } from '../../src/schema/fields.ts';
import { parseType } from '../../src/schema/parse-type.ts';

const columns = (types) => Object.entries(types).map(([name, type]) => ({ name, type: parseType(type) }));
const ids = (schema) => Object.fromEntries(schema.columns.map((field) => [field.name, idsOf([field])]));
const START = newSchema(columns({ a: 'integer', b: 'row(x integer, y varchar)', c: 'varchar' }));

test('a drop leaves the other ids alone, and a new column under its name gets a new one', () => {
  const [again] = columns({ a: 'integer' });
  const schema = evolve(START, [
    { kind: 'drop', name: 'A' },
    { kind: 'add', column: again },
  ]);
  expect(ids(schema)).toEqual({ b: [2, 3, 4], c: [5], a: [6] });
  expect(evolve(schema, [{ kind: 'drop', name: 'a' }]).lastFieldId).toBe(6);
});

test('a rename and a new order keep every id', () => {
  const schema = evolve(START, [
    { kind: 'rename', name: 'a', to: 'z' },
    { kind: 'order', names: ['c', 'z', 'b'] },
  ]);
  expect(Object.entries(ids(schema))).toEqual(Object.entries({ c: [5], z: [1], b: [2, 3, 4] }));
});

test.each([
  ['a', 'bigint', [1]],
  ['a', 'double', [6]],
  ['b', 'row(y varchar, x bigint, z date)', [2, 4, 3, 6]],
  ['b', 'row(x varchar)', [2, 6]],
  ['b', 'array(integer)', [6, 7]],
])('%s as %s has the ids %j', (name, type, expected) => {
  expect(ids(evolve(START, [{ kind: 'retype', name, type: parseType(type) }]))[name]).toEqual(expected);
});

test.each([
  { kind: 'drop', name: 'absent' },
  { kind: 'rename', name: 'a', to: 'C' },
  { kind: 'add', column: columns({ B: 'date' })[0] },
  { kind: 'order', names: ['a', 'a', 'b'] },
])('refuses %j', (change) => {
  expect(() => evolve(START, [change])).toThrow('The schema cannot change so');
});

test('through any series of column lists, an id that has left never returns', () => {
  const types = ['integer', 'bigint', 'varchar', 'array(real)', 'array(double)', 'map(varchar,date)', 'row(p date)'];
  const list = fc
    .uniqueArray(fc.tuple(fc.constantFrom(...'abcdAB'), fc.constantFrom(...types)), {
      selector: ([name]) => name.toLowerCase(),
    })
    .map((pairs) => columns(Object.fromEntries(pairs)));
  const holds = (lists) => {
    let schema = NO_COLUMNS;
    for (const wanted of lists) {
      const next = evolveTo(schema, wanted);
      const [had, has] = [idsOf(schema.columns), idsOf(next.columns)];
      expect(withoutIds(next.columns)).toEqual(wanted);
      expect(new Set(has).size).toBe(has.length);
      expect(has.filter((id) => id > next.lastFieldId || (id <= schema.lastFieldId && !had.includes(id)))).toEqual([]);
      expect(evolveTo(next, wanted)).toEqual(next);
      schema = next;
    }
  };
  fc.assert(fc.property(fc.array(list), holds), { seed: 1 });
});
