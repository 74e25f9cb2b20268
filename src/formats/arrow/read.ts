import { open } from 'node:fs/promises';
import { Endianness } from 'apache-arrow/fb/endianness';
import { CisternError, messageOf } from '../../common/errors.ts';
import type { FileRelation } from '../../relations/copy.ts';
import { checkColumnCount } from '../../relations/limits.ts';
import { type Note, toWarnings } from '../../relations/notes.ts';
import type { Workspace } from '../../relations/relation.ts';
import { scanParquet } from '../../relations/scan.ts';
import { storableRelation } from '../../relations/storable.ts';
import { describeFrom, isFaultOfFile } from '../parquet/read.ts';
import { adaptField } from './adapt.ts';
import { type IpcContents, openIpc } from './messages.ts';
import { decodeFields } from './metadata.ts';
import { writeParts } from './to-parquet.ts';

/** The rows of an Arrow IPC stream or file. DuckDB has no Arrow reader built in, so they pass through Parquet. */
export async function readArrow(workspace: Workspace, path: string): Promise<FileRelation> {
  const handle = await open(path);
  try {
    return await readContents(workspace, await openIpc(handle));
  } catch (error) {
    throw explainError(error);
  } finally {
    await handle.close();
  }
}

async function readContents(workspace: Workspace, { schema, batches }: IpcContents): Promise<FileRelation> {
  const fields = decodeFields(schema);
  if (fields.length === 0) throw new CisternError('bad_data', 'The Arrow data has no columns.', 'Send at least one.');
  if (schema.endianness() === Endianness.Big) {
    throw new CisternError('bad_data', 'Big-endian Arrow data is not supported.', 'Send it as Parquet.');
  }
  checkColumnCount(fields.length);

  const notes: Note[] = [];
  const carriers = fields.map(
    (field, index) => adaptField({ ...field, name: `c${index}` }, `c${index}`, { column: field.name, notes }).carrier,
  );
  const paths = await writeParts(workspace.directory, carriers, batches);
  const scan = scanParquet(paths);
  const selected: string[] = [];
  for (const [index, field] of fields.entries()) {
    const context = { column: field.name, notes };
    const { sql } = adaptField(field, `c${index}`, context);
    const timed = adaptField(field, `c${index}`, { ...context, keepTimeOfDay: true }).sql;
    const differing = `SELECT 1 FROM ${scan} WHERE (${sql}) IS DISTINCT FROM (${timed}) LIMIT 1`;
    const hasTimes = timed !== sql && (await workspace.session.rows(differing)).length > 0;
    if (hasTimes) notes.push({ column: field.name, text: 'dates that have a time of day are stored as timestamps' });
    selected.push(hasTimes ? timed : sql);
  }
  const restored = `(SELECT ${selected.join(', ')} FROM ${scan})`;
  const names = fields.map(({ name }) => name);
  const { from, columns } = await describeFrom(workspace, restored, names);
  const relation = await storableRelation(workspace, from, columns, { isFile: true });
  return { ...relation, warnings: [...relation.warnings, ...toWarnings(notes)], explainError };
}

function explainError(error: unknown): unknown {
  if (!isFaultOfFile(error)) return error;
  const [problem, hint] = /Conversion Error|out of range/i.test(messageOf(error))
    ? ['holds a value that is out of range for its type', 'Look for times far from the present, and correct them.']
    : ['is damaged, or is not Arrow IPC', 'Write it again as an Arrow IPC stream or file, and send all of it.'];
  return new CisternError('bad_data', `The Arrow data ${problem}.`, hint, { cause: error });
}
