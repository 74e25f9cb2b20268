import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'cistern-store-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A call that the test cancels and ends itself. */
export function startCall() {
  const controller = new AbortController();
  const cleanUps = [];
  return {
    signal: controller.signal,
    defer: (cleanUp) => cleanUps.unshift(cleanUp),
    cancel: (reason) => controller.abort(reason),
    async end() {
      for (const cleanUp of cleanUps.splice(0)) await cleanUp();
    },
  };
}
