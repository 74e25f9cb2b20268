/** The reader's side of a share: a dataset of its own, which is made anew when it is read after its owner has written. */

import { withQueryTimeout } from '../../catalog/bind.ts';
import type { WriteTarget } from '../../catalog/change.ts';
import { type CommitOutcome, commit, commitUpkeep, type StagedChange } from '../../catalog/commit.ts';
import { describeWrite, type WriteReply } from '../../catalog/describe.ts';
import { alreadyExists } from '../../catalog/names.ts';
import { ownerWarnings } from '../../catalog/owners.ts';
import { forTenant } from '../../catalog/perform.ts';
import { noSuchShare } from '../../catalog/shares.ts';
import { checkAllowed } from '../../common/access.ts';
import type { Call } from '../../common/call.ts';
import { CisternError, toCisternError } from '../../common/errors.ts';
import { type Dataset, findDatasetsById } from '../../registry/datasets.ts';
import { noteSource } from '../../registry/erasures.ts';
import { changeShare, findShare, type Share, shareIdOf } from '../../registry/shares.ts';
import type { Db } from '../../registry/tables.ts';
import { shapeOf } from '../../schema/shape.ts';
import { only } from '../../sources/argument.ts';
import type { ShareContext } from '../context.ts';
import { rerunIfErased } from '../erasure/rerun.ts';
import type { RememberRequest } from '../write/remember.ts';
import { type StagedWhole, shipTable } from '../write/stage.ts';
import { changeOf } from '../write/store-rows.ts';
import { auditShare, SHARE_SUBJECT } from './audit.ts';
import { sharedRows } from './rows.ts';

/** These come again until the owner writes. */
const FAULTS_OF_THE_SHARE = ['bad_data', 'sql_error', 'sql_refused', 'invalid_argument'];
const MASK_NOTES = { null: 'Hidden by its owner.', hash: 'Hashed by its owner.', partial: 'Only its end is shown.' };

export async function accept(
  context: ShareContext,
  request: RememberRequest & { preview?: boolean },
  call: Call,
): Promise<WriteReply> {
  const { name, mode, source } = request;
  checkAllowed(call.caller, '*', 'What a share holds');
  const stray = (['preview', 'key', 'types', 'options', 'sort_by'] as const).find((each) => isGiven(request[each]));
  if (stray || mode !== 'create') {
    const message = `A share is accepted as it is, under a new name, so it takes no ${stray ?? `mode "${mode}"`}.`;
    throw new CisternError('invalid_argument', message, 'Accept it, and then derive from it.');
  }
  const id = only(source, 'share_id');
  let accepted: Share | undefined;
  const stage = async (target: WriteTarget): Promise<StagedChange> => {
    if (target.current) throw alreadyExists(name, 'Choose another name, or forget that one.');
    accepted = await shareFor(context, id, call);
    const change = await stageMirror(context, accepted, target, request, call);
    const names = change.update?.kind === 'version' ? change.update.shape.columns.map((column) => column.name) : [];
    const notes = accepted.terms.columns.flatMap((column) =>
      column.mask && names.includes(column.name) ? [[column.name, MASK_NOTES[column.mask]]] : [],
    );
    return { ...change, labels: { ...change.labels, columnDescriptions: Object.fromEntries(notes) } };
  };
  const describe = async (tx: Db, outcome: CommitOutcome): Promise<WriteReply> =>
    describeWrite(tx, outcome, call, await ownerWarnings(tx, [outcome.after], call));
  const reply = await commit(context, { name, stage, describe }, call);
  if (accepted) auditShare(context, accepted.owner, 'share_accepted', accepted);
  return reply;
}

export async function renewMirror(context: ShareContext, mirror: Dataset, given: Call): Promise<Dataset> {
  const { id, name, tenantId } = mirror;
  const call: Call = { ...given, caller: { tenant: given.tenant.name, subject: SHARE_SUBJECT, scope: 'write' } };
  let renewed: Share | undefined;
  const stage = async (target: WriteTarget): Promise<StagedChange | undefined> => {
    // Another call may have done it while this one waited for its turn.
    if (target.current?.id !== id || !target.current.stale) return undefined;
    renewed = await shareFor(context, shareIdOf(mirror) ?? '', call);
    return stageMirror(context, renewed, target, { name, mode: 'replace' }, call);
  };
  if ((await commitUpkeep(context, name, stage, call)) && renewed)
    auditShare(context, renewed.owner, 'share_read', renewed);
  const [now] = await findDatasetsById(context.registry.db, tenantId, [id]);
  if (!now || now.forgottenAt !== null) throw noSuchShare();
  // It is as new as this call, even if its owner has written since. One that was renamed or emptied meanwhile is not.
  const isAsNew =
    now.name === name && (!now.stale || (now.head.version > mirror.head.version && now.head.fileCount > 0));
  return isAsNew ? { ...now, stale: false } : renewMirror(context, now, given);
}

function isGiven(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : Boolean(value);
}

/** One for another tenant is answered as one that does not exist. */
async function shareFor({ registry }: ShareContext, id: string, { tenant }: Call): Promise<Share> {
  const share = await findShare(registry.db, id);
  if (share?.reader !== tenant.name) throw noSuchShare();
  return share;
}

async function stageMirror(
  context: ShareContext,
  share: Share,
  target: WriteTarget,
  request: Parameters<typeof changeOf>[1],
  call: Call,
): Promise<StagedChange> {
  const { staged, version } = await forTenant(context, share.owner, call.signal, (owner) =>
    rerunIfErased(context, owner, (attempt) => stageAsOwner(context, share, target, { owner: attempt, reader: call })),
  );
  const change = changeOf(
    target,
    request,
    { origin: { kind: 'share', uri: share.id }, parents: [] },
    { ...staged, warnings: [] },
  );
  const requires: StagedChange['requires'] = target.current
    ? [{ kind: 'version', version: target.current.head.version }]
    : [];
  return { ...change, requires, mirrors: { shareId: share.id, version, erasures: share.erasures } };
}

/** A worker of the owner writes the files, which then go to the reader's part of the store. */
async function stageAsOwner(
  context: ShareContext,
  share: Share,
  { id, name, current }: WriteTarget,
  { owner, reader }: { owner: Call; reader: Call },
): Promise<{ staged: StagedWhole; version: number }> {
  const { registry, workers, log } = context;
  const [dataset] = await findDatasetsById(registry.db, share.owner.id, [share.datasetId]);
  if (!dataset || dataset.forgottenAt !== null) throw noSuchShare();
  noteSource(owner, dataset.id);
  const { version } = dataset.head;
  if (share.problem?.version === version) throw needsItsOwner(name, share);

  const call = withQueryTimeout(context, owner);
  const write = async (): Promise<Parameters<typeof shipTable>[2]> => {
    const input = {
      ...(await sharedRows(context, dataset, share.terms, call)),
      directory: await workers.stagingFolder(call),
    };
    return workers.run('writeMasked', { ...input, previous: current && shapeOf(current.head) }, call);
  };
  const table = await write().catch(async (cause: unknown) => {
    owner.signal.throwIfAborted();
    const { code, message } = toCisternError(registry.explain(cause));
    if (FAULTS_OF_THE_SHARE.includes(code)) {
      await registry.write(owner, (tx) => changeShare(tx, share.id, { problem: JSON.stringify({ version, message }) }));
      throw needsItsOwner(name, share);
    }
    log.warn({ err: cause }, 'The rows of a share could not be made.');
    throw new CisternError(
      'unavailable',
      'The rows of a share could not be read just now.',
      'Try again shortly, or tell its owner.',
    );
  });
  const staged = shipTable(context, id, table, reader);
  await staged.storing;
  return { staged, version };
}

function needsItsOwner(name: string, { owner }: Share): CisternError {
  const message = `The share behind "${name}" no longer fits the dataset of its owner, "${owner.name}", so it gives no rows.`;
  return new CisternError('conflict', message, 'Tell its owner. To them, share_dataset shows the cause.');
}
