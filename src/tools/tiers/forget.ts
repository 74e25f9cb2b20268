import { z } from 'zod';
import { forgetMemory } from '../../tiers/erase/forget.ts';
import { KINDS } from '../../tiers/erase/request.ts';
import { defineTool, type Tool } from '../tool.ts';
import { domain, id } from './fields.ts';

/** Whichever toolset stored a thing, it can be erased, so both serve this one. */
export const FORGET_MEMORY: Tool = defineTool({
  name: 'forget_memory',
  description:
    'Erase for good, from every tier, what matches all the arguments given. id needs domain or user_id; src, dst and relation pick edges.',
  effect: 'destroys',
  input: {
    user_id: id.optional(),
    session_id: id.optional(),
    domain: domain.optional(),
    id: id.optional(),
    kind: z.enum(KINDS).optional().describe('If several things have the id'),
    src: id.optional(),
    dst: id.optional(),
    relation: id.optional(),
  },
  run: forgetMemory,
});
