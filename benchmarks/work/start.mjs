import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BARE_SERVER } from '../bare/floor.mjs';
import { residentBytes } from '../support/peak-memory.mjs';
import { withProcess, withServer } from '../support/server.mjs';

const ROUNDS = 7;
const IDLE_MS = 1500;

/** From starting the process, with an empty data folder, to the answer of a query. */
export async function start({ site, report }) {
  const firstAnswer = (startServer, tool, args) => {
    const startedAt = performance.now();
    return startServer(async ({ pid, call }) => {
      assert.deepEqual((await call(tool, args)).rows, [[1]]);
      const ms = performance.now() - startedAt;
      await sleep(IDLE_MS);
      return { ms, MB: residentBytes(pid) / 1e6 };
    });
  };
  const startCistern = (use) => site.withFolder((folder) => withServer(join(folder, 'data'), use));
  const [cistern, bare] = [[], []];
  for (let round = 0; round < ROUNDS; round += 1) {
    cistern.push(await firstAnswer(startCistern, 'query_memory', { sql: 'SELECT 1' }));
    bare.push(await firstAnswer((use) => withProcess([BARE_SERVER, 'duckdb'], {}, use), 'answer', {}));
  }
  const both = (unit) => ({ unit, cistern: cistern.map((run) => run[unit]), bare: bare.map((run) => run[unit]) });
  report({ work: 'Start to first answer', ...both('ms'), times: 4 });
  report({ work: 'Idle memory, with workers', ...both('MB'), times: 3 });
}
