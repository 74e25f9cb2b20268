import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { cancelled, type ToolResult } from '../../client/http-gateway.ts';
import { CisternError } from '../../common/errors.ts';
import type { Connection } from '../connect.ts';
import { printRemark } from '../output/print.ts';

const PAUSES_SECONDS = [0.25, 0.5, 1, 2, 4, 8];
const MOST_OWNERS = 5;

/** The server, and the signal that aborts on Ctrl-C. */
export interface Client {
  connection: Connection;
  stop: AbortSignal;
  /** Set for a data folder, whose links die with the process that owned it. */
  ownerMayChange: boolean;
}

/** Nothing listens at a link any more, but a new link would work. */
export class LinkGone extends CisternError {}

/** Runs `transfer`, which asks for its own links, once more for each owner of the data folder that leaves. */
export async function withFreshLinks<Result>(transfer: () => Promise<Result>): Promise<Result> {
  for (let owners = 1; ; owners++) {
    try {
      return await transfer();
    } catch (error) {
      if (!(error instanceof LinkGone) || owners === MOST_OWNERS) throw error;
    }
  }
}

/** Repeats `attempt` while it fails in a way that may pass. When `progress` grows, the count starts again. */
export async function retrying<Result>(
  stop: AbortSignal,
  attempt: () => Promise<Result>,
  progress: () => number = () => 0,
): Promise<Result> {
  let furthest = progress();
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (stop.aborted) throw cancelled();
      if (progress() > furthest) [furthest, failures] = [progress(), 0];
      const pause = PAUSES_SECONDS[failures];
      if (pause === undefined || !mayPass(error)) throw error;
      printRemark(`${process.stderr.isTTY ? '\n' : ''}retrying in ${pause} s: ${error.message}`);
      await sleep(pause * 1000, undefined, { signal: stop }).catch(() => Promise.reject(cancelled()));
    }
  }
}

/** Every attempt has the same idempotency key, so a write whose reply was lost is not made again. */
export function write({ connection, stop }: Client, tool: string, args: object): Promise<ToolResult> {
  const keyed = { ...args, idempotency_key: randomUUID() };
  return retrying(stop, () => connection.call(tool, keyed, stop));
}

function mayPass(error: unknown): error is CisternError {
  if (error instanceof LinkGone) return false;
  return error instanceof CisternError && ['unavailable', 'outcome_unknown'].includes(error.code);
}
