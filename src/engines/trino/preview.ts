import type { Json } from '../../common/json.ts';
import type { ResultColumn } from '../../formats/preview/build.ts';
import { readFirstPage, rowsToRead } from '../../formats/preview/first-page.ts';
import type { FirstPage, Spooling } from '../../formats/preview/page.ts';
import { inUtc } from './conversions.ts';
import type { SlotQuery, Wrapping } from './slot-query.ts';
import { NamedZone, previewTypeName, valueJson } from './values.ts';
import type { TrinoColumn } from './wire.ts';

/** Text with any of these words may have a window of its own, which a second one cannot follow. */
const WINDOW_WORDS = /\b(?:limit|offset|fetch)\b/i;

export function firstPage(query: SlotQuery, sql: string, limit: number, spooling?: Spooling): Promise<FirstPage> {
  let columns: TrinoColumn[] | undefined;

  async function* batches(wrapping: Wrapping): AsyncGenerator<Iterable<Json[]>> {
    for await (const batch of query.run(wrapping)) {
      columns ??= query.named(batch.columns);
      yield jsonRows(batch.data, columns);
    }
  }

  const header = (): ResultColumn[] => (columns ?? []).map(({ name, type }) => ({ name, type: previewTypeName(type) }));
  const read = (wrapping: Wrapping): Promise<FirstPage> =>
    readFirstPage({ columns: header, batches: batches(wrapping) }, limit, spooling);
  // With a limit, Trino keeps the top rows instead of sorting them all.
  return read(WINDOW_WORDS.test(sql) ? {} : { after: `LIMIT ${rowsToRead(limit, spooling)}` }).catch(
    (error: unknown) => {
      if (!(error instanceof NamedZone) || !columns) throw error;
      const expressions = columns.map(({ type }, index) => inUtc(`c${index}`, type));
      return read(query.select(expressions, columns.length));
    },
  );
}

function* jsonRows(data: unknown[][], columns: TrinoColumn[]): Iterable<Json[]> {
  for (const row of data) yield columns.map(({ type }, at) => valueJson(row[at], type));
}
