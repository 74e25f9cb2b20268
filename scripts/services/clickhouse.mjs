import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const FRONT = fileURLToPath(new URL('clickhouse-front.mjs', import.meta.url));

/** conda-forge has no current ClickHouse server, so this is the embedded engine behind a small HTTP front. */
export const clickhouse = {
  ports: ['clickhouse'],
  prepare: ({ home, ports }) => ({
    command: [process.execPath, FRONT, join(home, 'data'), String(ports.clickhouse)],
    // Each running statement takes one of Node's I/O threads.
    env: { TZ: 'UTC', UV_THREADPOOL_SIZE: '64', AWS_EC2_METADATA_DISABLED: 'true' },
  }),
  async settle({ ports }) {
    await (await fetch(`http://127.0.0.1:${ports.clickhouse}/ping`, { signal: AbortSignal.timeout(20_000) })).text();
  },
};
