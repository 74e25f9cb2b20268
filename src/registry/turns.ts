import { setTimeout as sleep } from 'node:timers/promises';
import { type Call, onAbort } from '../common/call.ts';
import { newId, sha256 } from '../common/ids.ts';
import { checkLease } from './leases.ts';
import type { Registry } from './registry.ts';

/** A kind of write, and the one thing that it is about. Without that, it is about every thing of the kind. */
export type Topic = [scope: string, subject?: string];

interface Claim {
  scope: string;
  subject: string;
}

const EVERYTHING = '';
const LONGEST_POLL_MS = 200;
const RELEASE_RETRY_MS = 1000;

/**
 * ClickHouse has no transactions, so writes that depend on what is stored take turns, in order of arrival. They queue
 * in the process first, so that only one call of each replica waits in the registry.
 */
export class Turns {
  readonly #shared?: Registry;
  readonly #queue = new Set<Claim & { over: Promise<unknown> }>();

  /** `shared` is the registry, if other servers can use it too. */
  constructor(shared?: Registry) {
    this.#shared = shared;
  }

  /** A cancel ends the wait for a turn, but not the work. */
  take<Result>(call: Call, [scope, subject]: Topic, work: () => Promise<Result>): Promise<Result> {
    const claim = {
      scope: sha256(`${call.tenant.id} ${scope}`),
      subject: subject === undefined ? EVERYTHING : sha256(`${call.tenant.id} ${subject}`),
    };
    const ahead = [...this.#queue].filter((other) => overlap(claim, other)).map(({ over }) => over);
    const result = waitFor(ahead, call.signal).then(() =>
      this.#shared ? amongReplicas(this.#shared, call, claim, work) : work(),
    );
    const entry = { ...claim, over: Promise.allSettled([result]).then(() => void this.#queue.delete(entry)) };
    this.#queue.add(entry);
    return result;
  }
}

function overlap(one: Claim, other: Claim): boolean {
  return (
    one.scope === other.scope && (one.subject === other.subject || [one.subject, other.subject].includes(EVERYTHING))
  );
}

function waitFor(ahead: Promise<unknown>[], signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, () => reject(signal.reason));
    void Promise.all(ahead).then(() => {
      stopListening();
      resolve();
    });
  });
}

async function amongReplicas<Result>(
  registry: Registry,
  call: Call,
  claim: Claim,
  work: () => Promise<Result>,
): Promise<Result> {
  const token = newId();
  try {
    let ahead = await join(registry, call, { ...claim, token });
    for (let pause = 5; ahead.length > 0; pause = Math.min(2 * pause, LONGEST_POLL_MS)) {
      await sleep(pause);
      call.signal.throwIfAborted();
      ahead = await stillQueued(registry, ahead);
      if (ahead.length === 0) await checkLease(registry.db, call.leaseId);
    }
    return await work();
  } finally {
    await leave(registry, token);
  }
}

/** Returns the tokens of those ahead. The tenant's lock puts the joins of all replicas in one order. */
function join(registry: Registry, call: Call, own: Claim & { token: string }): Promise<string[]> {
  return registry.write(call, async (tx) => {
    const others = await tx.selectFrom('turns').selectAll().where('scope', '=', own.scope).execute();
    await tx
      .insertInto('turns')
      .values({ ...own, lease_id: call.leaseId })
      .execute();
    return others.filter((other) => overlap(own, other)).map(({ token }) => token);
  });
}

/** The turns of a server that died end with its lease. */
async function stillQueued({ db }: Registry, tokens: string[]): Promise<string[]> {
  const rows = await db
    .selectFrom('turns')
    .leftJoin('leases', 'leases.id', 'turns.lease_id')
    .select(['token', 'expires_at'])
    .where('token', 'in', tokens)
    .execute();
  const now = Date.now();
  const dead = rows.filter(({ expires_at }) => (expires_at ?? 0) <= now).map(({ token }) => token);
  if (dead.length > 0) await db.deleteFrom('turns').where('token', 'in', dead).execute();
  return rows.map(({ token }) => token).filter((token) => !dead.includes(token));
}

/** The lease may outlast an outage of the registry, and the turn with it, so this goes on until it succeeds. */
async function leave(registry: Registry, token: string): Promise<void> {
  try {
    await registry.db.deleteFrom('turns').where('token', '=', token).execute();
  } catch {
    setTimeout(() => leave(registry, token), RELEASE_RETRY_MS).unref();
  }
}
