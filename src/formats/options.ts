import { z } from 'zod';

/** What settles an ambiguous file. Descriptions are terse because they count toward the size of `tools/list`. */
export const importOptions = z.strictObject({
  sheet: z
    .union([z.string().max(100), z.int().min(1)])
    .optional()
    .describe('xlsx: name or number'),
  delimiter: z.string().min(1).max(3).optional(),
  header: z.boolean().optional().describe('false: no row of names'),
  skip_lines: z.int().min(0).max(1000).optional().describe('Lines above the table'),
  skip_footer: z.int().min(0).max(1000).optional().describe('Rows to drop at the end'),
  encoding: z.string().max(40).optional().describe('e.g. windows-1252'),
  date_order: z.enum(['dmy', 'mdy', 'ymd']).optional(),
  decimal_separator: z.enum(['.', ',']).optional(),
  null_values: z.array(z.string().max(100)).max(50).optional(),
  bad_rows: z.enum(['error', 'skip']).optional(),
});

export type ImportOptions = z.infer<typeof importOptions>;
