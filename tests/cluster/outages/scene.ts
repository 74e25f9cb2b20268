import { afterAll, afterEach, beforeAll, expect, vi } from 'vitest';
import { inline } from '../../support/agent.ts';
import { startCistern } from '../../support/server.ts';
import { openRelay } from './relay.ts';

export const COMMIT = /commit\0?$/;
/** Within the transaction that publishes a version, once the dataset's row is written. */
export const MID_TRANSACTION = /insert into .versions./;
export const PUT_METADATA = /^PUT \S+metadata\.json/;
export const SUBMIT_QUERY = /^POST \/v1\/statement/;
export const POLL_QUERY = /^GET \/v1\/statement\/executing/;

export const CREATE = ['remember_dataset', { name: 'fresh', source: inline([{ n: 2 }]) }];
export const APPEND = ['remember_dataset', { name: 't', source: inline([{ n: 2 }]), mode: 'append' }];
export const DERIVE = ['derive_dataset', { new_name: 'fresh', sql: 'select n + 1 as n from t' }];

const ADDRESSES = { registry: 'CISTERN_REGISTRY_URL', store: 'CISTERN_S3_ENDPOINT', engine: 'CISTERN_TRINO_URL' };

export const eventually = (check) => vi.waitFor(check, { timeout: 120_000, interval: 200 });

/** One server, never restarted, that reaches each part through a relay: `registry`, `store` and perhaps `engine`. */
export function useScene(settingsOf) {
  const relays = [];
  const scene = {
    /** A new tenant, whose dataset `t` has one row. */
    async agent() {
      const agent = await scene.server.agent();
      await agent.remember('t', [{ n: 1 }]);
      return agent;
    },
    async get(path) {
      const response = await fetch(scene.server.url + path);
      return { code: response.status, ...(await response.json()) };
    },
    async expectDown(part) {
      expect(await scene.get('/ready')).toMatchObject({ code: 503, ready: false, checks: { [part]: false } });
      expect(await scene.get('/health')).toEqual({ code: 200, status: 'ok' });
    },
    async recover() {
      for (const relay of relays) relay.mend();
      await eventually(async () => expect(await scene.get('/ready')).toMatchObject({ code: 200 }));
    },
  };
  beforeAll(async () => {
    const settings = await settingsOf();
    for (const [part, name] of Object.entries(ADDRESSES).filter(([, name]) => settings[name])) {
      scene[part] = await openRelay(settings[name]);
      settings[name] = scene[part].url;
      relays.push(scene[part]);
    }
    scene.server = await startCistern(settings);
  });
  afterEach(() => {
    for (const relay of relays) relay.mend();
  });
  afterAll(async () => {
    await scene.server?.close();
    for (const relay of relays) relay.close();
  });
  return scene;
}

/** The error names the part that is away, and no address. */
export function expectUnavailable(error, part) {
  expect(error).toMatchObject({ code: 'unavailable', message: expect.stringContaining(part) });
  expect(error.message + error.hint).not.toContain('127.0.0.1');
}

export async function expectUntouched(agent) {
  const { datasets } = await agent.call('list_memory');
  expect(datasets).toMatchObject([{ name: 't', row_count: 1 }]);
  expect(await agent.call('recall_dataset', { name: 't' })).toMatchObject({ rows: [[1]] });
}
