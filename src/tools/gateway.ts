import type { Tool as McpTool } from '@modelcontextprotocol/server';
import type { Progress } from '../common/call.ts';
import type { Reply } from './tool.ts';

export type ListedTool = McpTool;

export interface CallOptions {
  report?(progress: Progress): void;
  /** Narrows the caller to these datasets, for this call. */
  only?: string[];
}

/** The tools as one caller has them, whether they run in this process or in another. */
export interface Gateway {
  describe(): Promise<{ tenant: string; instructions: string; tools: ListedTool[] }>;
  /** Rejects with a `CisternError`. */
  call(name: string, args: unknown, signal?: AbortSignal, options?: CallOptions): Promise<Reply>;
}
