// Bundles Trino's generated lexer and parser, which Node cannot load as they are published, into the built package.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';

const ENTRY = 'src/guard/trino/grammar.ts';
const BUNDLE = 'dist/src/guard/trino/grammar.bundle.mjs';
const LICENCES = { 'dt-sql-parser': 'LICENSE', antlr4ng: 'LICENSE.txt' };

const read = (path) => readFileSync(path, 'utf8');

/** Runs in the project's root, after the compiler. It does nothing while the bundle's inputs are unchanged. */
export async function bundleGrammar() {
  const manifests = [...Object.keys(LICENCES), 'esbuild'].map((name) => `node_modules/${name}/package.json`);
  const inputs = [new URL(import.meta.url), ENTRY, ...manifests].map(read).join('\n');
  const stamp = `// Built from inputs ${createHash('sha256').update(inputs).digest('hex')}\n`;
  if (existsSync(BUNDLE) && read(BUNDLE).startsWith(stamp)) return;

  const { build } = await import('esbuild');
  const { outputFiles } = await build({
    entryPoints: [ENTRY],
    bundle: true,
    format: 'esm',
    platform: 'node',
    minifyWhitespace: true,
    // The front end tells nodes apart by the names of their classes.
    keepNames: true,
    write: false,
  });
  const notices = Object.entries(LICENCES).map(
    ([name, file]) => `/*! ${name}\n\n${read(`node_modules/${name}/${file}`)}*/\n`,
  );
  // Renamed into place, so that an interrupted build leaves no stamp on half a bundle.
  const partial = `${BUNDLE}.${process.pid}`;
  writeFileSync(partial, stamp + notices.join('') + outputFiles[0].text);
  renameSync(partial, BUNDLE);
}
