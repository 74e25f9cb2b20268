import { z } from 'zod';
import { QUESTION } from '../analyst/question.ts';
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

function describeChat(): object {
  const { $schema: _, ...schema } = z.toJSONSchema(QUESTION.safeExtend({ stream: z.boolean().optional() }));
  const content = { ...json({ type: 'object' }), 'text/event-stream': {} };
  return {
    post: {
      operationId: 'chat',
      description: 'Have the analyst answer a question about the data.',
      requestBody: { required: true, content: json(schema) },
      responses: { ...RESPONSES, 200: { description: 'The answer, or with `stream` its events', content } },
    },
  };
}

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
    paths: { ...Object.fromEntries(paths), '/api/chat': describeChat() },
    components: { schemas: { Error: ERROR }, securitySchemes: { bearer: { type: 'http', scheme: 'bearer' } } },
  };
}
