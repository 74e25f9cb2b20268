import type { Tool } from '../tool.ts';

export const GRAPH_TOOLS: Tool[] = [];
