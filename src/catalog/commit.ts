import { setTimeout as sleep } from 'node:timers/promises';
import { checkAllowed } from '../common/access.ts';
import type { Call } from '../common/call.ts';
import { CisternError } from '../common/errors.ts';
import { newId } from '../common/ids.ts';
import { type Dataset, findDataset } from '../registry/datasets.ts';
import { noteSource } from '../registry/erasures.ts';
import type { CommitContext } from './context.ts';
import type { DatasetReply } from './describe.ts';
import { type Change, Overtaken, publish, type WriteTarget } from './publish.ts';

const MOST_ATTEMPTS = 100;

/** The costly part of a write, done. It gives the change for the dataset as it now is, unless it no longer fits. */
export type Draft = (target: WriteTarget) => Promise<Change | undefined>;

/** Runs the writes to one name in turn. Every write passes here. */
export async function inTurn<Result>(
  context: CommitContext,
  name: string,
  call: Call,
  work: () => Promise<Result>,
): Promise<Result> {
  checkAllowed(call.caller, name);
  return context.writeTurns.run(`${call.tenant.id} ${name}`, call.signal, work);
}

/** Writes one new version. When another replica gets in first, the draft is applied again, or made again. */
export function writeVersion(
  context: CommitContext,
  name: string,
  call: Call,
  prepare: (target: WriteTarget) => Promise<Draft>,
  find: () => Promise<Dataset | undefined> = () => findDataset(context.registry.db, call.tenant.id, name),
): Promise<DatasetReply> {
  return inTurn(context, name, call, async () => {
    const idIfNew = newId();
    let drafted: { id: string; draft: Draft } | undefined;
    for (let attempt = 1; attempt <= MOST_ATTEMPTS; attempt += 1) {
      const current = await find();
      if (current) noteSource(call, current.id);
      const target = { id: current?.id ?? idIfNew, name, current };
      // A draft's files lie under its dataset's id.
      if (drafted?.id !== target.id) drafted = { id: target.id, draft: await prepare(target) };
      const change = await drafted.draft(target);
      if (!change) {
        drafted = undefined;
        continue;
      }
      try {
        return await publish(context, target, change, call);
      } catch (error) {
        if (!(error instanceof Overtaken)) throw error;
        await sleep(Math.random() * 5 * attempt);
      }
    }
    throw new CisternError(
      'conflict',
      `Other writes to "${name}" kept coming first. Nothing was written.`,
      'Try again.',
    );
  });
}
