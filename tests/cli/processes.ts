import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as OldClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as OldTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { onTestFinished } from 'vitest';
import { environment, MAIN } from '../support/server.ts';
import { temporaryFolder } from '../support/workspace.ts';

export async function newFolder() {
  const folder = await temporaryFolder();
  onTestFinished(() => rm(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** Starts a program that is stopped, at the latest, when the test ends. */
export function start([command, ...args], options) {
  const child = spawn(command, args, options);
  const exited = once(child, 'exit').then(([status]) => status);
  const stop = (signal = 'SIGTERM') => {
    child.kill(signal);
    return exited;
  };
  onTestFinished(() => stop());
  return { child, exited, stop };
}

export function launch(dataDir, args) {
  return start([process.execPath, MAIN, ...args], { env: environment(dataDir) });
}

export async function finish({ child, exited }, input = '') {
  child.stdin.end(input);
  const [stdout, stderr, status] = await Promise.all([text(child.stdout), text(child.stderr), exited]);
  return { stdout, stderr, status };
}

export function cistern(dataDir, args, input?) {
  return finish(launch(dataDir, args), input);
}

export async function cisternJson(dataDir, args, input?) {
  const { stdout, stderr, status } = await cistern(dataDir, [...args, '--json'], input);
  if (status !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
}

export async function whenServing(started) {
  const errors = text(started.child.stderr);
  let output = '';
  for await (const chunk of started.child.stdout.iterator({ destroyOnReturn: false })) {
    output += chunk;
    const url = /(http:\S+)\/mcp/.exec(output)?.[1];
    if (url) return { ...started, url };
  }
  throw new Error(await errors);
}

export function serve(dataDir, args = []) {
  return whenServing(launch(dataDir, ['serve', ...args]));
}

export const CLIENTS = {
  'SDK 1.x': () => [new OldClient({ name: 'test', version: '1' }), OldTransport],
  'SDK 2': () => [new Client({ name: 'test', version: '1' }), StdioClientTransport],
  'SDK 2 on 2026-07-28': () => [
    new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode: { pin: '2026-07-28' } } }),
    StdioClientTransport,
  ],
};

export async function stdioClient(
  dataDir,
  { kind = 'SDK 2', flags = [], settings = {}, program = [process.execPath, MAIN] } = {},
) {
  const [client, Transport] = CLIENTS[kind]();
  const [command, ...args] = [...program, 'serve', '--stdio', ...flags];
  const transport = new Transport({ command, args, env: environment(dataDir, settings), cwd: dataDir });
  onTestFinished(() => client.close());
  await client.connect(transport);
  const call = async (name, args = {}) => {
    const result = await client.callTool({ name, arguments: args });
    if (result.isError) throw new Error(result.content[0].text);
    return result.structuredContent;
  };
  return { client, call, pid: transport.pid };
}

export function inline(name, records, mode = 'create') {
  return { name, mode, source: { kind: 'inline', records } };
}
