/** Compares the server's peak memory for 200 MB and for 2 GB. docs/performance.md has the method and the figures. */
import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { quoteText } from '../dist/src/common/sql.js';
import { withDuckdb } from './bare/duckdb.mjs';
import { peakMemory } from './support/peak-memory.mjs';
import { withServer } from './support/server.mjs';
import { drain, uploadFile } from './support/transfer.mjs';

const MB = 1e6;
const SIZES = [200 * MB, 2000 * MB];
const TARGET_RATIO = 1.5;
const ROW_BYTES = 72;

/** In this order, because the later ones read what the first stored. Each gives the bytes that it moved. */
const OPERATIONS = {
  async upload(call, file) {
    await uploadFile(call, 'big', file);
    return (await stat(file)).size;
  },
  export: async (call) => drain((await call('export_dataset', { name: 'big', fmt: 'parquet' })).presigned_url),
  stream: async (call) => drain((await call('stream_dataset', { name: 'big' })).stream_url),
};

/** Hashes hardly compress, so the upload, the export and the stream are all of about one size. */
async function writeInput(path, bytes) {
  const numbers = [1, 2, 3, 4, 5, 6].map((seed) => `(hash(n * 7 + ${seed}) >> 1)::BIGINT AS number_${seed}`);
  const rows = `SELECT ${numbers}, hash(n * 7)::VARCHAR AS label FROM range(${Math.ceil(bytes / ROW_BYTES)}) AS t(n)`;
  const copy = `COPY (${rows}) TO ${quoteText(path)} (FORMAT parquet, COMPRESSION uncompressed)`;
  await withDuckdb({}, (duckdb) => duckdb.rows(copy));
}

async function measure(bytes) {
  const folder = await mkdtemp(join(tmpdir(), 'cistern-benchmark-'));
  try {
    const file = join(folder, 'input.parquet');
    await writeInput(file, bytes);
    const peaks = {};
    for (const [name, run] of Object.entries(OPERATIONS)) {
      console.error(`${name}, ${bytes / MB} MB`);
      peaks[name] = await withServer(join(folder, 'data'), ({ pid, call }) => peakMemory(pid, () => run(call, file)));
    }
    return peaks;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

if (process.platform !== 'linux') throw new Error('This benchmark reads /proc, which only Linux has.');
const [small, large] = [await measure(SIZES[0]), await measure(SIZES[1])];
const ratio = (name, figure) => large[name][figure] / small[name][figure];
const both = (name, figure) => [small, large].map((peaks) => Math.round(peaks[name][figure] / MB)).join(' → ');
const names = Object.keys(OPERATIONS);
console.table(
  names.map((name) => ({
    operation: name,
    'moved, MB': both(name, 'result'),
    'server, MB': both(name, 'alone'),
    'server ratio': ratio(name, 'alone').toFixed(2),
    'with workers, MB': both(name, 'withChildren'),
    'ratio with workers': ratio(name, 'withChildren').toFixed(2),
  })),
);
const met = names.every((name) => ratio(name, 'alone') <= TARGET_RATIO);
console.log(`The target, a server ratio of at most ${TARGET_RATIO}, is ${met ? 'met' : 'missed'}.`);
if (!met) process.exitCode = 1;
