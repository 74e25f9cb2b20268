/** Arguments that several tools share. */
import { z } from 'zod';
import { DATASET_NAME, foldName } from '../../guard/names.ts';

function nameWith(prefix: RegExp): z.ZodType<string, string> {
  const rule = 'A name is a letter, then letters, digits or _, at most 128 in all';
  return z
    .string()
    .transform(foldName)
    .refine((text) => DATASET_NAME.test(text.replace(prefix, '')), rule);
}

export const name = nameWith(/^scratch\./);

/** A dataset, or a tier table. */
export const readableName = nameWith(/^(scratch|hot|warm|graph)\./);

export const target = z.enum(['lakehouse', 'scratch']).optional().describe('scratch: expires; named scratch.<name>');

export const writing = {
  mode: z.enum(['create', 'replace', 'append', 'upsert']).default('create'),
  key: z.array(z.string().max(1000)).min(1).max(32).optional().describe('For upsert'),
};

export const sql = z.string();

/** Text that is kept in the registry, where not every database can hold a NUL. */
export function plainText(most: number): z.ZodString {
  return z
    .string()
    .max(most)
    .regex(/^[^\0]*$/, 'It must hold no NUL character');
}

export const tags = z.array(z.string().regex(/^\P{Cc}{1,64}$/u, 'A tag is 1 to 64 characters on one line')).max(32);

export const labels = { tags: tags.optional(), description: plainText(2000).optional() };

export const version = z.int().min(1);

export const window = {
  limit: z.int().min(0).default(100).describe('At most 1000'),
  offset: z.int().min(0).default(0),
};
