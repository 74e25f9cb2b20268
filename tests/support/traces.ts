/** Searches stored bytes for text, also inside the formats that compress it. */
import { randomBytes, randomInt } from 'node:crypto';
import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { readAvro } from '../../src/iceberg/read-avro.ts';

/** Random letters have no repeats, so ClickHouse's compression leaves them as they are. Short, to fit Iceberg's bounds. */
export const secret = () => `z${Array.from(randomBytes(14), (byte) => String.fromCharCode(97 + (byte % 26))).join('')}`;

export const secretNumber = () => String(randomInt(10 ** 13, 10 ** 14));

/** One new secret under each name. */
export const secrets = (names) => Object.fromEntries(names.split(' ').map((name) => [name, secret()]));

/** Every name and every file under a folder, as `[name, bytes]`. */
export async function filesIn(folder) {
  const names = await readdir(folder, { recursive: true }).catch((error) =>
    error.code === 'ENOENT' ? undefined : Promise.reject(error),
  );
  // A merge removed a folder during the listing.
  if (!names) return filesIn(folder);
  return Promise.all(
    names.map(async (name) => [name, await readFile(join(folder, name)).catch(() => Buffer.alloc(0))]),
  );
}

/** For each of the named texts that some file holds, the names of those files. */
export async function findIn(files, texts) {
  const found = {};
  for (const [name, bytes] of files) {
    const content = name + bytes.toString('latin1') + (await decoded(name, bytes));
    for (const [label, text] of Object.entries(texts)) {
      if (content.includes(text)) found[label] = [...(found[label] ?? []), name];
    }
  }
  return found;
}

const duckdb = await DuckDBInstance.create();

async function decoded(name, bytes) {
  if (name.endsWith('.avro') && bytes.length > 0) {
    const asText = (_, value) => (value?.type === 'Buffer' ? Buffer.from(value.data).toString('latin1') : value);
    return JSON.stringify(await readAvro(bytes), asText);
  }
  if (bytes.subarray(-4).toString() !== 'PAR1') return '';
  const [folder, connection] = [await mkdtemp(join(tmpdir(), 'cistern-search-')), await duckdb.connect()];
  try {
    await writeFile(join(folder, 'file'), bytes);
    const sql = `select distinct file::varchar from read_parquet('${join(folder, 'file')}') file`;
    return (await connection.runAndReadAll(sql)).getRows().join();
  } finally {
    connection.closeSync();
    await rm(folder, { recursive: true });
  }
}
