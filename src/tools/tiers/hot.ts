import type { Tool } from '../tool.ts';

export const HOT_TOOLS: Tool[] = [];
