import { expect, test } from 'vitest';
import { listTool } from '../../src/tools/listing.ts';
import { TOOLS_BY_NAME } from '../../src/tools/table.ts';

const TOOLS = [...TOOLS_BY_NAME.values()].map((tool) => listTool(tool, 'DuckDB'));

/** The narrowest of the rules of Gemini, OpenAI and Anthropic. */
const NAME = /^[a-z_]\w{0,63}$/;
const KEYWORDS_BY_TYPE = {
  string: ['enum'],
  integer: [],
  number: [],
  boolean: [],
  array: ['items'],
  object: ['properties', 'required'],
};

function faultsOf({ type, description: _, default: __, ...schema }, path) {
  const allowed = typeof type === 'string' && KEYWORDS_BY_TYPE[type];
  if (!allowed) return [`${path} has the type ${JSON.stringify(type)}`];
  const { properties, required = [], items, enum: choices = [] } = schema;
  const names = Object.keys(properties ?? {});
  const faults = [
    ...Object.keys(schema).filter((keyword) => !allowed.includes(keyword)),
    ...names.filter((name) => !NAME.test(name)).map((name) => `the name ${name}`),
    ...required.filter((name) => !names.includes(name)).map((name) => `no ${name}, which it requires`),
    ...(properties && names.length === 0 ? ['empty properties'] : []),
    ...(choices.includes('') ? ['an empty choice'] : []),
  ];
  return [
    ...faults.map((fault) => `${path} has ${fault}`),
    ...(type === 'array' ? faultsOf(items ?? {}, `${path}[]`) : []),
    ...names.flatMap((name) => faultsOf(properties[name], `${path}.${name}`)),
  ];
}

test.for(TOOLS)('$name is listed as every provider takes it', ({ name, description, inputSchema }) => {
  expect(name).toMatch(NAME);
  expect(description.length).toBeLessThanOrEqual(1024);
  expect(inputSchema).toMatchObject({ type: 'object', properties: expect.any(Object) });
  expect(faultsOf(inputSchema, name)).toEqual([]);
});

test('of the tools that are not read-only, only check_job takes no idempotency_key', () => {
  const odd = TOOLS.filter(
    ({ annotations, inputSchema }) => annotations.readOnlyHint === 'idempotency_key' in inputSchema.properties,
  );
  expect(odd.map(({ name }) => name)).toEqual(['check_job']);
});
