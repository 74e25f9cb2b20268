import type { Tool } from '../tool.ts';

export const CONVERSATION_TOOLS: Tool[] = [];
