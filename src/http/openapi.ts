import { HTTP_STATUS } from '../common/errors.ts';
import { VERSION } from '../common/version.ts';
import type { Settings } from '../settings/settings.ts';
import type { ListedTool } from '../tools/gateway.ts';

const json = (schema: object): object => ({ 'application/json': { schema } });

const ERROR = {
  type: 'object',
  required: ['code', 'message', 'hint'],
  properties: { code: { enum: Object.keys(HTTP_STATUS) }, message: { type: 'string' }, hint: { type: 'string' } },
};

const RESPONSES = {
  200: { description: 'The result, or {job_id, status} if the call goes on', content: json({ type: 'object' }) },
  default: { description: 'An error', content: json({ $ref: '#/components/schemas/Error' }) },
};

export function describeRest(tools: ListedTool[], { auth }: Settings, url: string): object {
  const paths = tools.map(({ name, description, inputSchema }) => [
    `/api/tools/${name}`,
    {
      post: {
        operationId: name,
        description,
        requestBody: { required: true, content: json(inputSchema) },
        responses: RESPONSES,
      },
    },
  ]);
  return {
    openapi: '3.1.0',
    info: { title: 'Cistern', version: VERSION },
    servers: [{ url }],
    security: auth === 'oauth' ? [{ bearer: [] }] : [],
    paths: Object.fromEntries(paths),
    components: { schemas: { Error: ERROR }, securitySchemes: { bearer: { type: 'http', scheme: 'bearer' } } },
  };
}
