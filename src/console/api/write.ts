/** A write is sent with a key until the server has said what became of it. */
import { Store } from '../store.ts';
import { ApiError, hasCode, isPassing, NoReply } from './errors.ts';
import { cancelJob, resultOf, waitForJob } from './jobs.ts';
import { post } from './post.ts';
import { type Watching, withRetries } from './retry.ts';

/** Only a job can say for certain that it was cancelled, so a write soon becomes one. */
const WAIT_SECONDS = 2;

/** How many writes of this tab have come to a known end. */
export const endedWrites = new Store(0);

/** The keys of writes that may or may not have been stored, by tool and arguments. */
export type Doubts = Map<string, string>;

/** The whole tab's, so that the same write from another dialog settles it too. */
const doubtful: Doubts = new Map();

export interface Writing extends Watching {
  /** Those of one piece of work. They stay after another has settled them, or checking again would write anew. */
  doubts?: Doubts;
}

export function wereSettledElsewhere(doubts: Doubts): boolean {
  return doubts.size > 0 && [...doubts].every(([request, key]) => doubtful.get(request) !== key);
}

/** An abort asks for a cancel. A write that was done before that still gives its reply. */
export async function write<Reply>(
  tool: string,
  args: object,
  { signal, report, doubts = new Map() }: Writing,
): Promise<Reply> {
  signal?.throwIfAborted();
  const request = JSON.stringify([tool, args]);
  const earlier = doubts.get(request) ?? doubtful.get(request);
  const key = earlier ?? newKey();
  if (earlier) doubts.set(request, key);
  const settle = (): void => {
    doubts.delete(request);
    if (doubtful.get(request) === key) doubtful.delete(request);
    endedWrites.set(endedWrites.state + 1);
  };
  const attempt = async (): Promise<Reply> => {
    try {
      const reply = await post<Reply & { job_id?: string }>(
        tool,
        { ...args, idempotency_key: key },
        { waitSeconds: WAIT_SECONDS },
      );
      return reply.job_id === undefined ? reply : await endOfJob(reply.job_id, { signal, report });
    } catch (error) {
      if (error instanceof NoReply || hasCode(error, 'outcome_unknown'))
        for (const each of [doubts, doubtful]) each.set(request, key);
      throw error;
    }
  };
  const when = (error: ApiError): boolean => error.retryAfterMs !== undefined || doubts.has(request);
  try {
    const reply = await withRetries(attempt, { when, signal, report });
    settle();
    return reply;
  } catch (error) {
    if (doubts.has(request) && !isVerdict(error)) throw outcomeUnknown();
    settle();
    throw error;
  }
}

/** Whatever keeps the job's end from being seen says nothing of the write itself. */
async function endOfJob<Reply>(id: string, watching: Watching): Promise<Reply> {
  const job = await waitForJob(id, watching)
    .catch(() => (watching.signal?.aborted ? cancelJob(id) : undefined))
    .catch(() => undefined);
  if (!job || job.status === 'running') throw outcomeUnknown();
  return resultOf(job);
}

/** The server looks for an earlier try's reply before it runs a write. These errors may come before it has looked. */
function isVerdict(error: unknown): boolean {
  const early = isPassing(error) || hasCode(error, 'unauthenticated', 'forbidden', 'cancelled', 'internal');
  return error instanceof ApiError && !early;
}

function outcomeUnknown(): ApiError {
  return new ApiError({
    code: 'outcome_unknown',
    message: 'No answer came from the server, so this may or may not have been stored.',
    hint: 'Checking again finishes it if need be, and never stores it twice.',
  });
}

/** `crypto.randomUUID` is missing on a page that is served without https. */
export function newKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}
