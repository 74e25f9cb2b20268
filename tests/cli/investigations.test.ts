import { expect, test } from 'vitest';
import { cistern, newFolder } from './processes.ts';

test.for([
  ['sre', 'svc-orders', 'roll back the release', 'svc-web', 'Fulfilment'],
  ['telco', 'core-router-01', 'replace the transceiver', 'cell-site-12', 'Backbone North'],
  ['soc', 'user-008', 'reset the password', 'db-payroll', 'Finance'],
])('the %s demo finds %s', async ([name, ...findings]) => {
  const { stdout, stderr, status } = await cistern(await newFolder(), ['demo', name]);
  expect([status, stderr]).toEqual([0, '']);
  const [steps, conclusion] = stdout.split('The trouble is with');
  for (const tier of ['HOT', 'WARM', 'GRAPH'])
    expect(steps).toMatch(new RegExp(`${tier}, \\d+ rows?, [\\d.]+ ms\n +\\w`, 'i'));
  expect(conclusion).toMatch(new RegExp(findings.join('.*'), 's'));
  expect(conclusion).not.toMatch(/undefined|NaN/);
});
