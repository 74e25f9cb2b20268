import type { Tool as McpTool } from '@modelcontextprotocol/server';
import type { Progress, Scope } from '../common/call.ts';
import { CisternError } from '../common/errors.ts';
import { didYouMean, listNames, shorten } from '../common/text.ts';
import type { Drawing } from '../datasets/charts/chart.ts';
import type { Reply, Toolset } from './tool.ts';

export type ListedTool = McpTool;

export interface CallOptions {
  report?(progress: Progress): void;
  /** Narrows the caller to these datasets, for this call. */
  only?: string[];
  /** The call becomes a job after so long, if the server would wait longer. */
  jobAfterSeconds?: number;
  /** It only keeps a page up to date. */
  polling?: boolean;
}

/** Who the caller is, and what it is offered. */
export interface Offer {
  tenant: string;
  subject: string;
  scope: Scope;
  instructions: string;
  toolsets: Toolset[];
  tools: ListedTool[];
  /** The names of the tools that are served, but need a higher scope. */
  beyond_scope: string[];
}

/** The tools as one caller has them, whether they run in this process or in another. */
export interface Gateway {
  describe(): Promise<Offer>;
  /** Rejects with a `CisternError`. */
  call(name: string, args: unknown, signal?: AbortSignal, options?: CallOptions): Promise<Reply>;
  /** By the `chart_id` in a reply. */
  readChart(id: string, signal?: AbortSignal): Promise<Drawing>;
}

export function noSuchTool(name: string, names: string[]): CisternError {
  const hint = `${didYouMean(name, names)}The tools are ${listNames(names, 40)}.`;
  return new CisternError('not_found', `There is no tool "${shorten(name, 100)}".`, hint);
}
