import { setTimeout as sleep } from 'node:timers/promises';
import type { Call } from '../common/call.ts';
import { CisternError } from '../common/errors.ts';
import { findReply } from '../registry/receipts.ts';
import type { Db } from '../registry/tables.ts';

const PATIENCE_MS = 1000;
const PAUSE_MS = 100;

/**
 * Gives the reply that a failed call's idempotency key has after all, or else its error. A retry that races the first
 * call fails only once that call has left its reply, and a commit may have lost only its answer.
 */
export async function replyDespite<Reply>(error: unknown, db: Db, call: Call): Promise<Reply> {
  // What broke the commit's connection has often broken the pool's idle ones, which it has yet to notice.
  const isUnknown = error instanceof CisternError && error.code === 'outcome_unknown';
  const deadline = Date.now() + (isUnknown ? PATIENCE_MS : 0);
  for (; ; await sleep(PAUSE_MS)) {
    try {
      return (await findReply<Reply>(db, call)) ?? Promise.reject(error);
    } catch (other) {
      if (other instanceof CisternError) throw other;
      if (Date.now() >= deadline) throw error;
    }
  }
}
