import { z } from 'zod';
import { HTTP_STATUS } from '../common/errors.ts';
import { plainText } from './datasets/fields.ts';
import { defineTool } from './tool.ts';

export const AUDIT_TOOLS = [
  defineTool({
    name: 'read_audit',
    description: "Your tenant's calls, newest first, without their data.",
    effect: 'reads',
    input: {
      tool: plainText(64).optional(),
      id: z.string().max(512).optional().describe('Find the hash of this id or erased name'),
      since: z.string().max(40).optional().describe('ISO time'),
      outcome: z.enum(['ok', 'failed', ...Object.keys(HTTP_STATUS)]).optional(),
      polling: z.boolean().optional().describe("false: without the console's polling"),
      limit: z.int().min(1).max(1000).default(50),
      cursor: plainText(64).optional(),
    },
    policy: {
      scope: () => 'admin',
      narrowed: 'refused',
      tiers: () => [],
      queues: false,
      needsRoom: false,
      audit: {
        tool: /^[a-z_]+$/,
        id: 'hash',
        since: /^[\d:.TZ +-]+$/,
        outcome: /^[a-z_]+$/,
        polling: 'value',
        limit: 'value',
        cursor: 'nothing',
      },
      analyst: 'never',
      erases: false,
    },
    run: (services, args, call) => services.audit.read(args, call),
  }),
];
