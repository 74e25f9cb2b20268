import { z } from 'zod';
import { plainText } from './datasets/fields.ts';
import { defineTool, type Tool } from './tool.ts';

export const AUDIT_TOOLS: Tool[] = [
  defineTool({
    name: 'read_audit',
    description: "Your tenant's calls, newest first, without their data.",
    effect: 'reads',
    input: {
      tool: plainText(64).optional(),
      id: z.string().max(512).optional().describe('Find the hash of this id or erased name'),
      since: z.string().max(40).optional().describe('ISO time'),
      limit: z.int().min(1).max(1000).default(50),
      cursor: plainText(64).optional(),
    },
    run: (services, args, call) => services.audit.read(args, call),
  }),
];
