import type { Tool } from '../tool.ts';

export const WARM_TOOLS: Tool[] = [];
