import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // These only catch a hang: no test asserts on speed.
    testTimeout: 120_000,
    hookTimeout: 180_000,
    maxWorkers: 2,
    projects: [
      {
        extends: true,
        test: { name: 'embedded', include: ['tests/**/*.test.ts'], exclude: ['tests/{outside,cluster}/**'] },
      },
      { extends: true, test: { name: 'outside', include: ['tests/outside/**/*.test.ts'] } },
    ],
  },
});
