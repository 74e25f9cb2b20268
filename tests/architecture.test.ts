import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';

/**
 * From the callers down to the back ends. A file belongs to the longest path here that it starts with, and may import
 * its own part and the layers below. Parts that share a layer know nothing of each other.
 */
const LAYERS = [
  ['src/console/'],
  ['src/cli/', 'src/index.ts'],
  ['src/client/'],
  ['src/server.ts'],
  ['src/operator/'],
  ['src/http/', 'src/flight/', 'src/backends.ts'],
  ['src/analyst/'],
  ['src/tools/', 'src/upkeep/'],
  ['src/jobs/', 'src/tiers/'],
  ['src/identity/', 'src/datasets/'],
  ['src/engines/duckdb/worker/'],
  ['src/engines/', 'src/oversight/'],
  ['src/workers/protocol.ts', 'src/tiers/store/'],
  ['src/transfer/', 'src/registry/'],
  ['src/store/'],
  ['src/guard/', 'src/ingest/'],
  ['src/relations/session.ts'],
  ['src/iceberg/'],
  ['src/folder/', 'src/settings/', 'migrations/'],
  ['src/schema/'],
  ['src/common/'],
];

/** The types of a worker's messages are inferred from its tasks. The last test shows that no code comes with them. */
const EXCEPTIONS = ['src/workers/protocol.ts imports src/workers/tasks/tasks.ts'];

const ROOT = new URL('../', import.meta.url);
const IMPORT = /^(?:import|export) (type )?(?:[^;']*? from )?'([^']+)'|\bimport\('([^']+)'\)/gm;

const parts = LAYERS.flatMap((paths, depth) => paths.map((path) => ({ path, depth })));
const partOf = (file) =>
  parts.filter(({ path }) => file.startsWith(path)).sort((a, b) => b.path.length - a.path.length)[0];

const files = ['src', 'migrations']
  .flatMap((folder) => readdirSync(new URL(folder, ROOT), { recursive: true }).map((name) => `${folder}/${name}`))
  .map((file) => file.replaceAll('\\', '/'))
  .filter((file) => /\.tsx?$/.test(file));

const imports = files.flatMap((from) =>
  Array.from(readFileSync(new URL(from, ROOT), 'utf8').matchAll(IMPORT), ([, typeOnly, fixed, dynamic]) => {
    const name = fixed ?? dynamic;
    return { from, to: name.startsWith('.') ? posix.join(posix.dirname(from), name) : name, typeOnly };
  }),
);

/** The files and packages that running a file loads. */
function loadedBy(entry) {
  const loaded = new Set([entry]);
  for (const file of loaded) {
    for (const { from, to, typeOnly } of imports) if (from === file && !typeOnly) loaded.add(to);
  }
  return [...loaded];
}

test('every source file is in a layer, and every part exists', () => {
  expect(files.filter((file) => !partOf(file))).toEqual([]);
  expect(parts.filter(({ path }) => !existsSync(new URL(path, ROOT)))).toEqual([]);
});

test('imports point toward the back ends', () => {
  const crossing = imports.filter(({ from, to }) => partOf(from) && partOf(to) && partOf(from) !== partOf(to));
  expect(crossing.length).toBeGreaterThan(0);
  const backward = crossing.filter(({ from, to }) => partOf(to).depth <= partOf(from).depth);
  expect(backward.map(({ from, to }) => `${from} imports ${to}`)).toEqual(EXCEPTIONS);
});

test('only a worker loads DuckDB and the decoders of files', () => {
  const [server, worker] = [loadedBy('src/cli/main.ts'), loadedBy('src/workers/process/main.ts')];
  expect(server).toContain('src/server.ts');
  for (const name of ['@duckdb/node-api', 'src/formats/csv/read.ts', 'src/formats/arrow/read.ts']) {
    expect(worker).toContain(name);
    expect(server).not.toContain(name);
  }
});

test("the console takes nothing but types from the server's code", () => {
  const loaded = loadedBy('src/console/main.tsx');
  expect(loaded).toContain('src/console/api/request.ts');
  expect(loaded.filter((file) => file.startsWith('src/') && !file.startsWith('src/console/'))).toEqual([]);
});
