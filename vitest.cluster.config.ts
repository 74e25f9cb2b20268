import { defineConfig } from 'vitest/config';

/** The contract's files that do nearly the same work on another back end. CISTERN_TEST_ALL=true runs them here too. */
const REPEATS = {
  'mysql-s3': ['values', 'previews', 'sql', 'formats', 'exports', 'append', 'tier-catalog'],
  trino: ['remember', 'formats', 'uploads'],
};

const contractOn = (backend: keyof typeof REPEATS) => ({
  extends: true as const,
  test: {
    name: backend,
    include: ['tests/contract/**/*.test.ts'],
    exclude: process.env.CISTERN_TEST_ALL ? [] : REPEATS[backend].map((file) => `tests/contract/${file}.test.ts`),
    provide: { backend },
  },
});

export default defineConfig({
  test: {
    // These only catch a hang: no test asserts on speed.
    testTimeout: 240_000,
    hookTimeout: 300_000,
    // Most of the time goes to waiting for the services.
    maxWorkers: 3,
    projects: [
      contractOn('mysql-s3'),
      contractOn('trino'),
      {
        extends: true,
        test: {
          name: 'clickhouse-http',
          include: ['tests/tiers/**/*.test.ts'],
          provide: { backend: 'clickhouse-http' },
        },
      },
      { extends: true, test: { name: 'cluster', include: ['tests/cluster/*.test.ts'] } },
      {
        extends: true,
        test: {
          name: 'outages',
          include: ['tests/cluster/outages/*.test.ts'],
          // They stop services, so they run last and alone.
          sequence: { groupOrder: 1 },
          maxWorkers: 1,
        },
      },
    ],
    globalSetup: 'tests/support/stack-setup.ts',
  },
});
