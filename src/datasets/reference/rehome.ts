import { type Locate, reader, referenceKey } from '../../catalog/reference/read.ts';
import { canBeReference, fullName } from '../../catalog/reference/schemas.ts';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { readTable } from '../../iceberg/read.ts';
import type { CatalogEntry } from '../../registry/iceberg-catalog.ts';
import { schemaOf } from '../../schema/fields.ts';
import type { FilesContext } from '../context.ts';
import { publishReference } from './write.ts';

/**
 * Publishes the current rows of tables whose files came to this store from `earlierRoot`, which their metadata still
 * names. Returns a sentence for each that it had to leave.
 */
export async function rehome(
  context: FilesContext,
  tables: CatalogEntry[],
  earlierRoot: string,
  call: Call,
): Promise<string[]> {
  const locate: Locate = (uri) => (uri.startsWith(earlierRoot) ? uri.slice(earlierRoot.length) : undefined);
  const left: string[] = [];
  for (const entry of tables.filter(({ namespace, location }) => canBeReference(namespace) && locate(location))) {
    try {
      await rehomeTable(context, entry, locate, call);
    } catch (error) {
      if (!(error instanceof CisternError) || error.code !== 'bad_data') throw error;
      left.push(error.message);
    }
  }
  return left;
}

async function rehomeTable(context: FilesContext, entry: CatalogEntry, locate: Locate, call: Call): Promise<void> {
  const table = await readTable(entry.location, reader(context.store, entry, locate));
  const { unreadable } = table;
  if (unreadable) {
    const message = `The reference table "${fullName(entry)}" was not moved, since ${unreadable}.`;
    throw new CisternError('bad_data', message, 'Load it again.');
  }
  const files = table.files.map(({ uri, ...facts }) => ({ ...facts, key: referenceKey(entry, locate(uri)) }));
  const prefix = referenceKey(entry, locate(entry.location)).replace(/(metadata\/)?[^/]*$/, '');
  return publishReference(context, entry, { ...schemaOf(table), prefix, files }, call);
}
