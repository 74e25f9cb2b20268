import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { ServerDriver } from '../../src/clickhouse/server/driver.ts';

test('a kill reaches a server whose statements hold every connection', async () => {
  const held = [];
  let killed = false;
  // No statement ends before a kill has come.
  const server = createServer(async (request, response) => {
    killed = (await text(request)).includes('KILL') || killed;
    held.push(response);
    if (killed) for (const each of held.splice(0)) each.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const driver = ServerDriver.outside(`http://127.0.0.1:${server.address().port}`, 3600);
  onTestFinished(() => driver.close().then(() => server.close().closeAllConnections()));
  const statement = (sql) => ({ id: 'id', sql, settings: {} });

  const running = Array.from({ length: 80 }, () => driver.run(statement('SELECT sleep(3)')));
  await expect.poll(() => held.length, { timeout: 60_000 }).toBe(64);
  await driver.runAtOnce(statement('KILL QUERY WHERE true'));
  expect(await Promise.all(running)).toHaveLength(80);
});
