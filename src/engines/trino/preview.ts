import type { Json } from '../../common/json.ts';
import type { Preview, Window } from '../engine.ts';
import { buildPreview, gatherRows } from '../preview.ts';
import { inUtc } from './conversions.ts';
import type { SlotQuery, Wrapping } from './slot-query.ts';
import { NamedZone, previewTypeName, valueJson } from './values.ts';
import type { TrinoColumn } from './wire.ts';

/** Text with any of these words may have a window of its own, which a second one cannot follow. */
const WINDOW_WORDS = /\b(?:limit|offset|fetch)\b/i;

export async function previewQuery(query: SlotQuery, sql: string, window: Window): Promise<Preview> {
  let columns: TrinoColumn[] | undefined;

  async function* read(wrapping: Wrapping, skipped: number): AsyncGenerator<Json[]> {
    let index = 0;
    for await (const batch of query.run(wrapping)) {
      columns ??= query.named(batch.columns);
      for (const row of batch.data) {
        index += 1;
        if (index > skipped) yield columns.map(({ type }, at) => valueJson(row[at], type));
      }
    }
  }

  // With a limit, Trino keeps the top rows instead of sorting them all. One more shows whether any were left out.
  const limited = { after: `${window.offset > 0 ? `OFFSET ${window.offset} ` : ''}LIMIT ${window.limit + 1}` };
  const first = WINDOW_WORDS.test(sql) ? read({}, window.offset) : read(limited, 0);
  const rows = await gatherRows(first, window).catch((error: unknown) => {
    if (!(error instanceof NamedZone) || !columns) throw error;
    const expressions = columns.map(({ type }, index) => inUtc(`c${index}`, type));
    return gatherRows(read(query.select(expressions, columns.length), window.offset), window);
  });
  const header = (columns ?? []).map(({ name, type }) => ({ name, type: previewTypeName(type) }));
  return buildPreview(header, rows, window);
}
