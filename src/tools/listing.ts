import { z } from 'zod';
import type { ListedTool } from './gateway.ts';
import type { Tool } from './tool.ts';

/** Every character of the listing is in a model's context on every turn. A broken limit explains itself. */
const UNLISTED_KEYWORDS = [
  '$schema',
  'minLength',
  'maxLength',
  'maxItems',
  'pattern',
  'propertyNames',
  'minimum',
  'maximum',
];

export function listTool({ name, description, effect, input }: Tool, dialectName: string): ListedTool {
  const schema = z.toJSONSchema(input, {
    io: 'input',
    override: ({ jsonSchema }) => {
      if (jsonSchema.description) jsonSchema.description = jsonSchema.description.replace('{dialect}', dialectName);
      for (const keyword of UNLISTED_KEYWORDS) delete jsonSchema[keyword];
    },
  });
  delete schema.$schema;
  return {
    name,
    description: description.replaceAll('{dialect}', dialectName),
    inputSchema: schema as ListedTool['inputSchema'],
    annotations: { readOnlyHint: effect === 'reads', destructiveHint: effect === 'destroys' },
  };
}
