import { isDeepStrictEqual } from 'node:util';
import { mayUse } from '../../common/access.ts';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { listNames, shorten } from '../../common/text.ts';
import { type Dataset, findDatasetsById } from '../../registry/datasets.ts';
import { readChildren } from '../../registry/lineage.ts';
import { withoutIds } from '../../schema/fields.ts';
import type { Column } from '../../schema/types.ts';
import type { ReadContext } from '../context.ts';
import { readRebuild } from './plan.ts';
import { type Foreseen, plannedColumns, StepMisfit, withPlanningTimeout } from './planned-columns.ts';

const MOST_CAUSES = 3;

/** Names the derived datasets, at any distance, that could not be rebuilt if this one had `columns`. */
export async function breakageWarnings(
  context: ReadContext,
  changed: Dataset,
  columns: Column[],
  untimed: Call,
): Promise<string[]> {
  const { db } = context.registry;
  const call = withPlanningTimeout(untimed);
  const foreseen: Foreseen = new Map();
  const [waiting, broken, unchecked] = [new Set<string>(), new Map<string, string>(), new Set<string>()];
  const foresee = async ({ id, head }: Dataset, coming: Column[]): Promise<void> => {
    if (isDeepStrictEqual(foreseen.get(id) ?? withoutIds(head.columns), coming)) return;
    foreseen.set(id, coming);
    for (const child of await readChildren(db, [id])) if (!child.pinned) waiting.add(child.id);
  };
  await foresee(changed, withoutIds(columns));
  // One that is reached again, by a longer way, is planned again.
  for (const id of waiting) {
    waiting.delete(id);
    const [dataset] = await findDatasetsById(db, changed.tenantId, [id]);
    if (!dataset?.head.query?.reproducible || !mayUse(call.caller, dataset.name)) continue;
    const rebuild = await readRebuild(db, dataset);
    const fitsNow = (): Promise<boolean> =>
      plannedColumns(context, rebuild, new Map(), call).then(Boolean, () => false);
    try {
      call.signal.throwIfAborted();
      await foresee(dataset, await plannedColumns(context, rebuild, foreseen, call));
      broken.delete(dataset.name);
    } catch (error) {
      untimed.signal.throwIfAborted();
      if (!(error instanceof CisternError)) throw error;
      const isMisfit = error instanceof StepMisfit || error.code === 'sql_error';
      if (isMisfit && (await fitsNow())) broken.set(dataset.name, error.message);
      else unchecked.add(dataset.name);
    }
  }
  const causes = [...broken].slice(0, MOST_CAUSES).map(([name, cause]) => ` "${name}": ${shorten(cause, 300)}`);
  const cure =
    ' restore_dataset undoes it. To keep the change, derive each again with mode "replace", and repeat its steps.';
  return [
    ...(broken.size > 0
      ? [`This breaks a refresh of ${listNames([...broken.keys()], 20)}.${causes.join('')}${cure}`]
      : []),
    ...(unchecked.size > 0 ? [`This may break a refresh of ${listNames([...unchecked], 20)}.`] : []),
  ];
}
