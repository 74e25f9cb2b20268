// Joins Cistern's own modules for the command and its workers, since Node spends more on finding and linking hundreds
// of files than on running them. Packages stay outside, as they are installed.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { bundleInto } from './bundle.mjs';

/** Beside the console's, which the server finds from its own place. */
export const SERVER_BUNDLE = join('dist', 'src', 'bundle');

/** Packages of many files, which `require` loads in half the time that `import` takes. */
const REQUIRED = /^(?:@duckdb\/node-api|kysely|fastify)$/;

/** Each export becomes a constant, because the package's own getters are slow in a loop over cells. */
function requiring(name) {
  const names = Object.keys(createRequire(import.meta.url)(name)).filter((key) => key !== 'default');
  return `import { createRequire } from 'node:module';
    const loaded = createRequire(import.meta.url)('${name}');
    export default loaded;
    export const { ${names.join(', ')} } = loaded;`;
}

const packages = {
  name: 'packages',
  setup(build) {
    build.onResolve({ filter: REQUIRED }, ({ path }) => ({ path, namespace: 'required' }));
    build.onResolve({ filter: /^[^.]/ }, ({ path }) => ({ path, external: true }));
    build.onLoad({ filter: /./, namespace: 'required' }, ({ path }) => ({ contents: requiring(path) }));
  },
};

export function bundleServer() {
  return bundleInto(SERVER_BUNDLE, ['src', 'migrations', join('scripts', 'bundle-server.mjs')], {
    entryPoints: {
      command: './src/cli/run.ts',
      'duckdb-worker': './src/workers/process/main.ts',
      watchdog: './src/workers/process/watchdog.ts',
    },
    platform: 'node',
    target: 'node20',
    plugins: [packages],
  });
}
