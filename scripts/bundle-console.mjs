// Bundles the web console into the built package, so that the server needs none of its libraries installed.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';

const SOURCE = join('src', 'console');
export const CONSOLE_BUNDLE = join('dist', SOURCE);
const STAMP = join('dist', 'console.stamp');

function digestInputs() {
  const sources = readdirSync(SOURCE, { recursive: true }).map((name) => join(SOURCE, name));
  const hash = createHash('sha256').update(readFileSync(new URL(import.meta.url)));
  for (const path of ['package-lock.json', ...sources.filter((path) => statSync(path).isFile()).sort()]) {
    hash.update(path).update(readFileSync(path));
  }
  return hash.digest('hex');
}

function licencesOf({ inputs }) {
  const packages = Object.keys(inputs).flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  return [...new Set(packages)].sort().flatMap((folder) =>
    readdirSync(folder)
      .filter((name) => /^licen[cs]e/i.test(name))
      .map((name) => `${folder.split('node_modules/').at(-1)}\n\n${readFileSync(join(folder, name), 'utf8')}`),
  );
}

/** Runs in the project's root. It does nothing while the bundle's inputs are unchanged. */
export async function bundleConsole() {
  const digest = digestInputs();
  if (existsSync(CONSOLE_BUNDLE) && existsSync(STAMP) && readFileSync(STAMP, 'utf8') === digest) return;

  const { build } = await import('esbuild');
  const { outputFiles, metafile } = await build({
    entryPoints: ['main.tsx', 'index.html', 'icon.svg'].map((name) => `./src/console/${name}`),
    loader: { '.html': 'copy', '.svg': 'copy' },
    outdir: CONSOLE_BUNDLE,
    bundle: true,
    splitting: true,
    format: 'esm',
    minify: true,
    metafile: true,
    write: false,
  });
  // Renamed into place, so that an interrupted build leaves no half of a bundle.
  const partial = join('dist', `console.${process.pid}`);
  mkdirSync(partial, { recursive: true });
  for (const { path, contents } of outputFiles) writeFileSync(join(partial, basename(path)), contents);
  writeFileSync(join(partial, 'licences.txt'), licencesOf(metafile).join('\n\n'));
  rmSync(CONSOLE_BUNDLE, { recursive: true, force: true });
  renameSync(partial, CONSOLE_BUNDLE);
  writeFileSync(STAMP, digest);
}
