import { UNCHANGED } from '../../catalog/describe.ts';
import type { Edit } from '../../registry/steps.ts';
import type { Changed } from '../../registry/versions.ts';
import { notOneValue } from '../../relations/limits.ts';
import { isPromotion } from '../../schema/evolve.ts';
import { reshape } from '../../schema/shape.ts';
import { totalsOf } from '../../schema/table.ts';
import { advance, type Draft, type StagedRows } from '../write/draft.ts';
import { Shipment } from '../write/shipment.ts';
import { localPart, shipTable, stageAnew } from '../write/stage.ts';
import { stageDeletion } from './delete-rows.ts';
import { shapeAfter } from './foresee.ts';
import { type Assignments, additions, renamedAndDropped, retypings, settings, withTypes } from './parts.ts';
import { checkExpected, findRows, noMatch, type Scene } from './scene.ts';

export interface Edited {
  draft: Draft;
  changed: Changed;
  warnings: string[];
}

/** Takes each part of an edit in turn. */
export async function applyEdit(scene: Scene, start: Draft, edit: Edit): Promise<Edited> {
  // A slip in the last part shows before the first has cost anything.
  await shapeAfter(edit, start);
  const edited: Edited = { draft: start, changed: UNCHANGED, warnings: [] };
  const take = async (stage: (draft: Draft) => Promise<StagedRows>): Promise<void> => {
    const staged = await stage(edited.draft);
    edited.draft = await advance(edited.draft, staged);
    edited.changed = { ...edited.changed, ...staged.changed };
    edited.warnings.push(...staged.warnings);
  };
  const { delete_where: doomed, expect_rows: expected, sort_by: sortBy } = edit;
  if (doomed !== undefined) await take((draft) => stageDeletion(scene, draft, doomed, expected));
  for (const part of [...settings(edit, start.columns), ...additions(edit, start.columns)]) {
    await take((draft) => stageAssignments(scene, draft, part, expected));
  }
  if (edit.types) await take((draft) => stageTypes(scene, draft, edit));
  await take(async (draft) => ({ shape: renamedAndDropped(edit, draft), files: draft.files, warnings: [] }));
  if (sortBy?.length) await take((draft) => stageAnew(scene.context, draft, draft, sortBy, scene.call));
  else if (sortBy)
    await take(async (draft) => ({ shape: reshape(draft, draft, []), files: draft.files, warnings: [] }));
  return edited;
}

async function stageAssignments(
  scene: Scene,
  draft: Draft,
  { targets, values, where }: Assignments,
  expected: number | undefined,
): Promise<StagedRows> {
  const { context, call } = scene;
  const found = await findRows(scene, draft, { where, values });
  const { keys, rowCount, candidates, directory } = found;
  const isOneEach = where || rowCount === totalsOf(draft.files).rowCount;
  if (!isOneEach || found.table.columns.length !== keys.length + values.length) throw notOneValue();
  if (where) checkExpected(rowCount, expected);
  if (where && rowCount === 0)
    return { shape: draft, files: draft.files, warnings: [noMatch('where', where.sql, 'updated')] };

  const table = await localPart(context, draft, candidates, call);
  const input = { directory, table, keys, targets, found: found.table, rowCount };
  const { schema, rewrites, warnings } = await context.workers.run('assignValues', input, call);
  const shipment = new Shipment(context.store, draft.datasetId, call);
  const conversions = found.warnings.map((warning) =>
    warning.replace(/new value (\d+)/g, (_, at) => targets[at] ?? ''),
  );
  return {
    shape: reshape(draft, schema),
    files: { rewrites: shipment.addRewrites(rewrites, candidates), added: [] },
    changed: where && { updated: rowCount },
    warnings: [...conversions, ...warnings],
    storing: shipment.send(),
  };
}

async function stageTypes({ context, call }: Scene, draft: Draft, edit: Edit): Promise<StagedRows> {
  const wanted = retypings(edit, draft.columns);
  const keepsFiles = draft.columns.every(({ name, type }) => {
    const to = wanted.find((column) => column.name === name)?.type ?? type;
    return type.kind === 'unknown' || isPromotion(type, to);
  });
  if (keepsFiles) return { shape: withTypes(draft, wanted), files: draft.files, warnings: [] };
  const { workers } = context;
  const [table, directory] = [await localPart(context, draft, draft.files, call), await workers.stagingFolder(call)];
  const staged = await workers.run('retypeColumns', { directory, table, wanted, options: edit.options ?? {} }, call);
  return shipTable(context, draft.datasetId, staged, call);
}
