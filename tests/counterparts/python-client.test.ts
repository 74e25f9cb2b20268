import { describe, expect, onTestFinished, test } from 'vitest';
import { newFolder } from '../cli/processes.ts';
import { environment, MAIN, startCistern } from '../support/server.ts';
import { installPythonClient, runScenario } from './support/python-client.ts';

const python = await installPythonClient();

const TRANSPORTS = {
  async 'Streamable HTTP'(settings) {
    const server = await startCistern(settings);
    onTestFinished(server.close);
    return { url: `${server.url}/mcp` };
  },
  async stdio(settings) {
    const env = environment(await newFolder(), settings);
    return { stdio: { command: process.execPath, args: [MAIN, 'serve', '--stdio'], env } };
  },
};

describe.each(Object.keys(TRANSPORTS))('the Python client over %s', (transport) => {
  describe.each([
    ['auto', '2026-07-28'],
    ['legacy', '2025-11-25'],
  ])('in mode %s', (mode, protocol) => {
    const run = async (scenario, settings = {}) =>
      runScenario(python, { scenario, mode, ...(await TRANSPORTS[transport](settings)) });

    test('lists tools, writes, queries, reads a resource and is told of errors', async () => {
      expect(await run('everyday')).toMatchObject({
        protocol,
        tools: expect.arrayContaining(['remember_dataset', 'query_memory', 'semantic_search']),
        written: { name: 'cities', row_count: 2 },
        queried: {
          rows: [
            ['Leeds', null],
            ['Zürich', '9007199254740993'],
          ],
        },
        failed: { refused: { code: 'sql_error', message: expect.stringContaining('nope') } },
        resource: expect.stringContaining('people'),
        missing_resource: expect.stringContaining('cities_missing'),
      });
    });

    test('gets progress, and a call that it cancels stops and writes nothing', async () => {
      // Only the cancel can end the query within the test's time.
      expect(await run('cancel', { CISTERN_QUERY_TIMEOUT_SECONDS: '3600' })).toMatchObject({
        progress: expect.any(String),
        next: { version: 1, row_count: 1 },
      });
    });

    test('follows one job to its result, and cancels another', async () => {
      expect(await run('job', { CISTERN_JOB_AFTER_SECONDS: '0.001' })).toMatchObject({
        started: { status: 'running' },
        ended: { status: 'done', result: { rows: [[42]] } },
        cancelled: { status: 'cancelled' },
      });
    });
  });
});
