import { z } from 'zod';

/** What settles an ambiguous file. Descriptions are terse because they count toward the size of `tools/list`. */
export const importOptions = z.strictObject({
  // It is listed as text alone, since Gemini refuses a schema with several types.
  sheet: z
    .union([z.string().max(100), z.int().min(1)])
    .meta({ type: 'string' })
    .optional()
    .describe('Name or number'),
  path: z.string().min(1).max(1000).optional().describe('JSON: where the rows are, e.g. data.orders. zip: the file'),
  delimiter: z.string().min(1).max(3).optional(),
  quote: z.string().max(1).optional().describe('"" for none'),
  escape: z.string().max(1).optional(),
  header: z.boolean().optional().describe('false: no row of names'),
  header_rows: z.int().min(1).max(10).optional(),
  skip_lines: z.int().min(0).max(1000).optional().describe('Lines above the table'),
  skip_footer: z.int().min(0).max(1000).optional().describe('Rows to drop at the end'),
  totals: z.enum(['skip', 'keep']).optional(),
  encoding: z.string().max(40).optional().describe('e.g. windows-1252'),
  date_order: z.enum(['dmy', 'mdy', 'ymd']).optional(),
  first_year: z.int().min(1000).max(9900).optional().describe('Earliest two-digit year'),
  decimal_separator: z.enum(['.', ',']).optional(),
  null_values: z.array(z.string().max(100)).max(50).optional(),
  bad_rows: z.enum(['error', 'skip', 'pad']).optional(),
  escape_formulas: z.boolean().optional(),
  rename: z.record(z.string(), z.string().min(1).max(1000)).optional().describe('Header to column'),
  again: z.boolean().optional().describe('Append a file that it already holds'),
});

export type ImportOptions = z.infer<typeof importOptions>;
