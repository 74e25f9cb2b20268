import { isDeepStrictEqual } from 'node:util';
import { idsOf } from '../../schema/fields.ts';
import { totalsOf } from '../../schema/table.ts';
import { resultFor } from '../write/derive.ts';
import type { Draft, StagedRows } from '../write/draft.ts';
import { Shipment } from '../write/shipment.ts';
import { localPart, stageWhole } from '../write/stage.ts';
import { bindOn, checkExpected, findRows, noMatch, type Scene } from './scene.ts';
import { conditionIn, editQuery, type Fragment } from './sql.ts';

/** Takes out the rows for which `predicate` is true. */
export async function stageDeletion(
  scene: Scene,
  draft: Draft,
  predicate: string,
  expected: number | undefined,
): Promise<StagedRows> {
  const { deleted, ...staged } = await findRemainder(scene, draft, conditionIn('delete_where', predicate));
  checkExpected(deleted, expected);
  if (deleted === 0)
    return { shape: draft, files: draft.files, warnings: [noMatch('delete_where', predicate, 'deleted')] };
  return { ...staged, changed: { deleted }, warnings: [] };
}

type Remainder = Omit<StagedRows, 'warnings'> & { deleted: number };

async function findRemainder(scene: Scene, draft: Draft, where: Fragment): Promise<Remainder> {
  const { context, call } = scene;
  const { settings, store, workers } = context;
  const { keys, table: doomed, rowCount, candidates, directory } = await findRows(scene, draft, { where, values: [] });
  if (rowCount === 0 || rowCount === totalsOf(draft.files).rowCount)
    return { deleted: rowCount, shape: draft, files: [] };

  const fitsHere = !settings.storeUrl || totalsOf(candidates).sizeBytes <= (settings.cacheMb * 2 ** 20) / 2;
  if (fitsHere && isDeepStrictEqual(idsOf(doomed.columns), idsOf(keys))) {
    const table = await localPart(context, draft, candidates, call);
    const rewrites = await workers.run('deleteRows', { directory, table, doomed, rowCount }, call);
    if (rewrites) {
      const shipment = new Shipment(store, draft.datasetId, call);
      const files = { rewrites: shipment.addRewrites(rewrites, candidates), added: [] };
      return { deleted: rowCount, shape: draft, files, storing: shipment.send() };
    }
  }
  return keepTheRest(scene, draft, where);
}

/** The engine writes the whole table again. This is for files too large to fetch, and for chance among rows that are alike. */
async function keepTheRest(scene: Scene, draft: Draft, where: Fragment): Promise<Remainder> {
  const { context, call, name } = scene;
  const { query } = await bindOn(scene, draft, editQuery({ name, where, values: [] }, draft.columns, true).sql);
  const staged = await stageWhole(context, draft, await resultFor(draft, scene.engine(), query, call), undefined, call);
  return { ...staged, deleted: totalsOf(draft.files).rowCount - totalsOf(staged.files).rowCount };
}
