import { expect, test } from 'vitest';
import { trinoSettings } from '../../../scripts/services/settings.mjs';
import { openStack } from '../../../scripts/services/stack.mjs';
import { TRINO_VERSION } from '../../../scripts/services/trino.mjs';
import { stack } from '../../support/backend.ts';
import { runCommand } from '../../support/server.ts';
import { askTrino } from '../../support/trino.ts';
import { DERIVE, expectUnavailable, expectUntouched, POLL_QUERY, SUBMIT_QUERY, useScene } from './scene.ts';

const INSERT = /INSERT INTO/;

const scene = useScene(() => trinoSettings(stack.ports));

test.each([
  ['before', 'is sent', SUBMIT_QUERY],
  ['after', 'is polled', POLL_QUERY],
  ['after', 'is asked to write', INSERT],
])('a derive that loses Trino %s it %s failed, and left nothing', async (moment, _, request) => {
  const agent = await scene.agent();
  scene.engine[moment](request, scene.engine.cut);
  expectUnavailable(await agent.failure(...DERIVE), 'Trino');
  await scene.expectDown('engine');
  await expectUntouched(agent);
  await scene.recover();
  expect(await agent.call(...DERIVE)).toMatchObject({ row_count: 1 });
});

test('one lost answer costs the caller nothing', async () => {
  const agent = await scene.agent();
  scene.engine.after(POLL_QUERY, scene.engine.drop);
  expect(await agent.rows('SELECT n FROM t')).toEqual([[1]]);
});

test('Trino is killed in mid-write, and the server goes on once it is back', async () => {
  const [agent, services] = [await scene.agent(), await openStack(stack.folder)];
  scene.engine.after(INSERT, () => services.stop('trino'));
  try {
    expectUnavailable(await agent.failure(...DERIVE), 'Trino');
    await scene.expectDown('engine');
    await expectUntouched(agent);
  } finally {
    await services.start('trino');
  }
  await scene.recover();
  expect(await agent.call(...DERIVE)).toMatchObject({ row_count: 1 });
});

test('derives and exports go on after PostgreSQL restarts, and doctor tells if Trino has lost anything', async () => {
  const [agent, services] = [await scene.agent(), await openStack(stack.folder)];
  // Opens the connection that Trino keeps, and that 434 never opens again.
  await askTrino('SHOW SCHEMAS FROM cistern');
  await services.stop('postgres');
  await services.start('postgres');
  await scene.recover();
  expect(await agent.call(...DERIVE)).toMatchObject({ row_count: 1 });
  expect(String((await agent.download({ sql: 'SELECT n FROM fresh', fmt: 'csv' })).bytes)).toMatch(/^n\s+2\s+$/);
  const { ok, checks } = JSON.parse((await runCommand(scene.server.env, ['doctor', '--json'])).stdout);
  expect(ok).toBe(true);
  expect(checks.find(({ name }) => name === 'trino')).toMatchObject(
    TRINO_VERSION > 434
      ? { status: 'ok' }
      : { status: 'warning', message: expect.stringContaining('connection to PostgreSQL was closed') },
  );
});
