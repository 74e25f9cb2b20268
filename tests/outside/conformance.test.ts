import { execFile } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { useCistern } from '../support/server.ts';

const APPLICABLE = [
  'server-initialize',
  'ping',
  'tools-list',
  'resources-list',
  'dns-rebinding-protection',
  'server-sse-multiple-streams',
];

const LEFT_OUT = {
  // The first two pass, but only because an unknown tool's error is text.
  "They call the suite's fixture tools": [
    'tools-call-simple-text',
    'tools-call-error',
    'tools-call-image',
    'tools-call-audio',
    'tools-call-embedded-resource',
    'tools-call-mixed-content',
    'tools-call-with-logging',
    'tools-call-with-progress',
    'tools-call-sampling',
    'tools-call-elicitation',
    'json-schema-2020-12',
    'elicitation-sep1034-defaults',
    'elicitation-sep1330-enums',
    'server-sse-polling',
  ],
  'They read its fixture resources': ['resources-read-text', 'resources-read-binary', 'resources-templates-read'],
  'They need an optional capability that Cistern does not declare': [
    'logging-set-level',
    'completion-complete',
    'resources-subscribe',
    'resources-unsubscribe',
    'prompts-list',
    'prompts-get-simple',
    'prompts-get-with-args',
    'prompts-get-embedded-resource',
    'prompts-get-with-image',
  ],
};

const server = useCistern();
const checks = new Map();

// One run of everything is quicker than a process for each scenario. Its exit status counts those left out.
beforeAll(async () => {
  const folder = join(server.dataDir, 'conformance');
  const args = ['server', '--url', `${server.url}/mcp`, '--suite', 'all', '--output-dir', folder];
  const stderr = await new Promise((resolve) =>
    execFile('node_modules/.bin/conformance', args, (_error, _stdout, text) => resolve(text)),
  );
  const results = await readdir(folder).catch(() => expect.unreachable(`The suite wrote no results: ${stderr}`));
  for (const name of results) {
    const [, scenario] = /^server-(.+)-\d{4}-\d\d-\d\dT/.exec(name);
    checks.set(scenario, JSON.parse(await readFile(join(folder, name, 'checks.json'), 'utf8')));
  }
});

test.each(APPLICABLE)('the official scenario %s passes', (scenario) => {
  expect(checks.get(scenario)).not.toHaveLength(0);
  expect(checks.get(scenario).filter(({ status }) => status !== 'SUCCESS')).toEqual([]);
});

test('every other scenario is left out for a reason', () => {
  expect([...checks.keys()].sort()).toEqual([...APPLICABLE, ...Object.values(LEFT_OUT).flat()].sort());
});

test('the server declares no capability whose scenarios are left out', async () => {
  const { client } = await server.agent();
  const capabilities = client.getServerCapabilities();
  expect(Object.keys(capabilities).sort()).toEqual(['resources', 'tools']);
  expect(capabilities.resources.subscribe).toBeFalsy();
});
