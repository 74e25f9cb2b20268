import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { AWS_ENV, BUCKET, LAKE } from './settings.mjs';

const FRONT = fileURLToPath(new URL('clickhouse-front.mjs', import.meta.url));

/** conda-forge has no current ClickHouse server, so this is the embedded engine behind a small HTTP front. */
export const clickhouse = {
  ports: ['clickhouse'],
  prepare: ({ home, ports }) => ({
    command: [process.execPath, FRONT, join(home, 'data'), String(ports.clickhouse)],
    env: {
      ...AWS_ENV,
      COLD_URL: `http://127.0.0.1:${ports.minio}/${BUCKET}/${LAKE}/cold/`,
      TZ: 'UTC',
      // Each running statement takes one of Node's I/O threads.
      UV_THREADPOOL_SIZE: '64',
    },
  }),
  async settle({ ports }) {
    await (await fetch(`http://127.0.0.1:${ports.clickhouse}/ping`, { signal: AbortSignal.timeout(20_000) })).text();
  },
};
