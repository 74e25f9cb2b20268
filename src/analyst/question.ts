import { z } from 'zod';
import { toPatterns } from '../common/access.ts';
import { NAME_CHARACTERS } from '../common/dataset-name.ts';
import { CisternError } from '../common/errors.ts';
import type { AuditPolicyOf } from '../oversight/audit-policy.ts';

const id = z.string().min(1).max(512);
const namesLike = (pattern: RegExp, error: string): z.ZodArray<z.ZodString> =>
  z.array(z.string().trim().regex(pattern, error)).max(200);
const turn = z.strictObject({ role: z.enum(['user', 'assistant', 'summary']), content: z.string().max(200_000) });

export const QUESTION = z
  .strictObject({
    question: z.string().max(100_000).regex(/\S/, 'It must not be blank'),
    history: z.array(turn).max(1000).optional().describe("An earlier answer's history"),
    session_id: id.optional().describe('Keeps the conversation in memory. Needs user_id'),
    user_id: id.optional().describe('Whose facts to recall and store'),
    datasets: namesLike(new RegExp(`^[${NAME_CHARACTERS}.]*\\*?$`, 'u'), 'It must be a name, which may end in *')
      .optional()
      .describe('Only these datasets'),
    schemas: namesLike(/^\w+$/, 'It must be the name of a schema')
      .optional()
      .describe('Only the tables of these schemas'),
    write: z.boolean().optional().describe('Let the model change datasets'),
    cache: z.boolean().optional().describe('Reuse an answer while its data is unchanged'),
  })
  .refine(({ session_id, user_id }) => !session_id || user_id, { path: ['user_id'], error: 'A session needs a user' })
  .refine(({ session_id, history }) => !session_id || !history?.length, {
    path: ['history'],
    error: 'A session has its own history',
  });

export type Question = z.output<typeof QUESTION>;

export const QUESTION_AUDIT: AuditPolicyOf<Question> = {
  question: 'nothing',
  history: 'nothing',
  session_id: 'hash',
  user_id: 'hash',
  datasets: 'name',
  schemas: /^\w+$/,
  write: 'value',
  cache: 'nothing',
};

export function parseQuestion(given: unknown): Question {
  const parsed = QUESTION.safeParse(given);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new CisternError(
    'invalid_argument',
    `${issue?.path.join('.') || 'The request'} is not valid: ${issue?.message}.`,
    `The fields are ${Object.keys(QUESTION.shape).join(', ')}.`,
  );
}

/** Giving either list closes everything that neither names. */
export function allowList({ datasets, schemas }: Question): string[] | undefined {
  if (!datasets && !schemas) return undefined;
  return [...toPatterns(datasets ?? []), ...toPatterns(schemas ?? []).map((schema) => `${schema}.*`)];
}
