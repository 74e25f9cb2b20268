import { withQueryTimeout } from '../../catalog/bind.ts';
import type { WriteTarget } from '../../catalog/change.ts';
import type { StagedChange } from '../../catalog/commit.ts';
import { commit } from '../../catalog/commit.ts';
import { type DatasetReply, describeChange } from '../../catalog/describe.ts';
import { noSuchDataset } from '../../catalog/find.ts';
import { checkAllowed } from '../../common/access.ts';
import type { Call } from '../../common/call.ts';
import type { WriteContext } from '../context.ts';
import { stageDeletion } from './delete-rows.ts';

export interface UpdateRequest {
  name: string;
  rename?: string;
  tags?: string[];
  description?: string;
  column_descriptions?: Record<string, string>;
  delete_where?: string;
}

/** All of it happens in one transaction. Only a deletion makes a new version. */
export async function update(context: WriteContext, request: UpdateRequest, untimed: Call): Promise<DatasetReply> {
  const { name, rename, tags, description, column_descriptions: columnDescriptions, delete_where: predicate } = request;
  checkAllowed(untimed.caller, rename ?? name);
  const call = predicate === undefined ? untimed : withQueryTimeout(context, untimed);
  const stage = async ({ current }: WriteTarget): Promise<StagedChange> => {
    if (!current) throw await noSuchDataset(context, name, call);
    const rows = predicate === undefined ? { requires: [] } : await stageDeletion(context, current, predicate, call);
    return { ...rows, labels: { name: rename, tags, description, columnDescriptions } };
  };
  return commit(context, { name, stage, describe: describeChange }, call);
}
