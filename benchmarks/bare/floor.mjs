import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { median, sample } from '../support/samples.mjs';
import { withProcess } from '../support/server.mjs';

export const BARE_SERVER = fileURLToPath(new URL('./mcp-server.mjs', import.meta.url));

/** F: the median of a call to an empty tool, in milliseconds. */
export function measureFloor() {
  return withProcess([BARE_SERVER], {}, async ({ call }) => {
    const check = ({ empty }) => assert.deepEqual(empty, {});
    return median((await sample({ empty: () => call('answer', {}) }, { count: 1500, check })).empty);
  });
}
