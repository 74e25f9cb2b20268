import assert from 'node:assert/strict';
import { BIG_ROWS } from '../support/inputs.mjs';
import { peakMemory } from '../support/peak-memory.mjs';
import { sum, timed } from '../support/samples.mjs';
import { uploadFile } from '../support/transfer.mjs';
import { GROUP_BY } from './queries.mjs';

const LIMIT_MB = 2048;

/** Here "bare" is the same work on the big table, with a server of its own. */
export async function scale({ site, inputs, report }) {
  const measure = async (table, rowCount) => {
    const path = await inputs.table(table);
    const work = async (call) => {
      await uploadFile(call, 'sales', path);
      const { rows } = await call('query_memory', { sql: GROUP_BY('sales') });
      const sql = 'SELECT customer_id, count(*) AS sales, sum(price) AS revenue FROM sales GROUP BY customer_id';
      await call('derive_dataset', { new_name: 'by_customer', sql });
      const exported = await call('export_dataset', { name: 'sales' });
      assert.deepEqual([sum(rows.map(([, sales]) => sales)), exported.row_count], [rowCount, rowCount]);
    };
    const use = ({ pid, call }) => peakMemory(pid, () => timed(() => work(call)));
    const { result, withChildren } = await site.withTables({}, use, { CISTERN_MEMORY_MB: String(LIMIT_MB) });
    assert.ok(withChildren < LIMIT_MB * 2 ** 20, 'The memory limit was passed.');
    return { ms: [result.ms], megabytes: [withChildren / 1e6] };
  };
  const [big, huge] = [await measure('big', BIG_ROWS), await measure('huge', 10 * BIG_ROWS)];
  report({ work: 'Ten times the rows: time', cistern: huge.ms, bare: big.ms, times: 12 });
  report({
    work: 'Ten times the rows: peak memory',
    cistern: huge.megabytes,
    bare: big.megabytes,
    times: 1.5,
    unit: 'MB',
  });
}
