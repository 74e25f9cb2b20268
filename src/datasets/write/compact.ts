import { inTurn } from '../../catalog/commit.ts';
import type { CommitContext } from '../../catalog/context.ts';
import { writeMetadata } from '../../catalog/metadata.ts';
import type { Call } from '../../common/call.ts';
import { type Dataset, findDataset, findDatasetsById } from '../../registry/datasets.ts';
import { type PlacedFile, placeFiles, readFiles, swapFiles } from '../../registry/files.ts';
import { unmarkGarbage } from '../../registry/garbage.ts';
import { identOf, pointTable } from '../../registry/iceberg-catalog.ts';
import { updateStorage } from '../../registry/versions.ts';
import { KEYS } from '../../store/keys.ts';
import type { FilesContext } from '../context.ts';
import { writeRows } from './stage.ts';

/** Below this, a file costs more to open than to read. */
const TINY_BYTES = 64 * 2 ** 10;

export interface Compaction {
  leastFiles: number;
  /** Of one merged file. */
  mostBytes: number;
}

/** An append waits for this, so it is rare and small. */
const AFTER_APPEND: Compaction = { leastFiles: 8, mostBytes: 8 * 2 ** 20 };

export async function compactAfterAppend(
  context: FilesContext & CommitContext,
  name: string,
  call: Call,
): Promise<void> {
  try {
    const dataset = await findDataset(context.registry.db, call.tenant.id, name);
    if (dataset && dataset.head.fileCount >= AFTER_APPEND.leastFiles) await compact(context, name, AFTER_APPEND, call);
  } catch (error) {
    // The rows are stored, and the caller must not be told otherwise.
    if (!call.signal.aborted) context.log.warn({ err: error }, 'Small files could not be compacted.');
  }
}

/** Merges runs of small files in the latest version, whose number and rows stay. Gives the number of files merged. */
export function compact(
  context: FilesContext & CommitContext,
  name: string,
  limits: Compaction,
  call: Call,
): Promise<number> {
  const { registry, workers } = context;
  return inTurn(context, name, call, async () => {
    const dataset = await findDataset(registry.db, call.tenant.id, name);
    if (!dataset) return 0;
    const before = await readFiles(registry.db, dataset.head);
    const runs = runsOf(before, limits.mostBytes);
    const merging = runs.filter((run) => run.length >= limits.leastFiles);
    if (merging.length === 0) return 0;
    const merge = async (run: PlacedFile[]): ReturnType<typeof writeRows> => {
      const state = { columns: dataset.head.columns, fileKeys: run.map(({ key }) => key), metadataUri: '' };
      return writeRows(
        context,
        dataset.id,
        { rows: { kind: 'table', table: await workers.localTable(state, call) } },
        call,
      );
    };
    const files = [];
    for (const run of runs) files.push(...(merging.includes(run) ? (await merge(run)).files : run));
    const swapped = await swapStorage(context, dataset, before, placeFiles(files, before, dataset.head.version), call);
    return swapped ? merging.flat().length : 0;
  });
}

/** A file joins the run after it unless it is much larger, so that a row is rewritten only a few times in all. */
function runsOf(files: PlacedFile[], mostBytes: number): PlacedFile[][] {
  const runs: PlacedFile[][] = [];
  let bytes = 0;
  for (const file of files.toReversed()) {
    const joins = file.sizeBytes <= Math.max(TINY_BYTES, bytes) && bytes + file.sizeBytes <= mostBytes;
    const run = joins ? runs.at(-1) : undefined;
    if (run) run.push(file);
    else runs.push([file]);
    bytes = (run ? bytes : 0) + file.sizeBytes;
  }
  return runs.map((run) => run.reverse()).reverse();
}

async function swapStorage(
  context: FilesContext & CommitContext,
  { id, tenantId, head }: Dataset,
  before: PlacedFile[],
  after: PlacedFile[],
  call: Call,
): Promise<boolean> {
  const compacted = await writeMetadata(context, tenantId, head, after);
  return context.registry.write(call, async (tx) => {
    const [latest] = await findDatasetsById(tx, tenantId, [id]);
    if (latest?.forgottenAt !== null || latest.head.metadataKey !== head.metadataKey) return false;
    await swapFiles(tx, head, before, after);
    await updateStorage(tx, compacted);
    await unmarkGarbage(tx, KEYS.table(tenantId, id));
    await pointTable(tx, identOf(tenantId, latest.name), context.store.uri(compacted.metadataKey));
    return true;
  });
}
