import { fileURLToPath } from 'node:url';
import { timed } from '../support/samples.mjs';
import { withProcess } from '../support/server.mjs';

export const BARE_SERVER = fileURLToPath(new URL('./mcp-server.mjs', import.meta.url));

const WARM_UP = 2000;
/** The first calls of a burst find cold caches, and would make the targets too generous. */
const BURST = { calls: 30, leftOut: 10 };

/** Gives `use` a way to time a burst of calls to an empty tool. The report uses their median. */
export function withFloor(use) {
  return withProcess([BARE_SERVER], {}, async ({ call }) => {
    const burst = async (calls = BURST.calls) => {
      const times = [];
      while (times.length < calls) times.push((await timed(() => call('answer', {}))).ms);
      return times.slice(BURST.leftOut);
    };
    await burst(WARM_UP);
    return use(burst);
  });
}
