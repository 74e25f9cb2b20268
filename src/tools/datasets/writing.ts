import { z } from 'zod';
import { derive } from '../../datasets/derive.ts';
import { forget } from '../../datasets/forget.ts';
import { remember } from '../../datasets/remember.ts';
import { sourceArgument } from '../../datasets/sources.ts';
import { importOptions } from '../../ingest/options.ts';
import { defineTool, type Tool } from '../tool.ts';
import { labels, name, sql } from './fields.ts';

const mode = z.enum(['create', 'replace', 'append']).default('create');

export const WRITING_TOOLS: Tool[] = [
  defineTool({
    name: 'remember_dataset',
    description:
      'Store a table under a name. source is {kind:"inline",records:[{...}]}, {kind:"inline",format:"csv",data} (up to 8 MiB) or {kind:"upload_handle",handle}. Types are read from every row. Append matches columns by name, and adds new ones.',
    effect: 'destroys',
    input: {
      name,
      source: sourceArgument,
      mode,
      types: z.record(z.string(), z.string()).optional().describe('Column to SQL type, e.g. {"zip":"varchar"}'),
      options: importOptions.optional().describe('Only when an error or warning asks'),
      ...labels,
    },
    run: remember,
  }),
  defineTool({
    name: 'derive_dataset',
    description: 'Store the whole result of a {dialect} SELECT as a dataset, with its lineage. No rows come back.',
    effect: 'destroys',
    input: { new_name: name, sql, mode, ...labels },
    run: (services, args, call) => derive(services, { ...args, name: args.new_name }, args.sql, call),
  }),
  defineTool({
    name: 'forget_dataset',
    description: 'Remove a dataset. Those derived from it keep their rows.',
    effect: 'destroys',
    input: { name, purge: z.boolean().default(false).describe('Erase every version and export now, for good') },
    run: (services, args, call) => forget(services, args.name, args.purge, call),
  }),
];
