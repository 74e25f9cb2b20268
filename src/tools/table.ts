import { CHECK_JOB, HISTORY_TOOLS } from './datasets/history.ts';
import { READING_TOOLS } from './datasets/reading.ts';
import { TRANSFER_TOOLS } from './datasets/transfer.ts';
import { WRITING_TOOLS } from './datasets/writing.ts';
import type { Tool, Toolset } from './tool.ts';

/** Every tool, by toolset. */
export const TOOLS: Partial<Record<Toolset, Tool[]>> = {
  datasets: [...WRITING_TOOLS, ...READING_TOOLS, ...TRANSFER_TOOLS, ...HISTORY_TOOLS, CHECK_JOB],
};
