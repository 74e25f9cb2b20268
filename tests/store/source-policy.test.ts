import { expect, test } from 'vitest';
import { SourcePolicy } from '../../src/sources/s3/policy.ts';
import { parseS3Uri } from '../../src/store/s3/location.ts';

const policy = new SourcePolicy(['s3://open/in', 's3://shared'], 's3://shared/lake');

test.each([
  's3://open/in',
  's3://open/in/',
  's3a://open/in/a..b.parquet',
  's3://open/in/at=10%3A00/100%.parquet',
  's3://shared',
  's3://shared/lakes/a',
])('%s may be loaded', (uri) => {
  expect(policy.allows(parseS3Uri(uri))).toBe(true);
});

test.each([
  's3://open',
  's3://open/inner/a',
  's3://open2/in/a',
  's3://open/in/..',
  's3://open/in/../a',
  's3://open/in/%2e%2E/a',
  's3://open/in/%252e%252e%252fa',
  's3://open/in/..\\a',
  's3://open/in/a\n',
  's3://shared/lake',
  's3://shared/lake/tenants/a',
  's3://shared//lake/tenants/a',
  's3://shared/./lake/tenants/a',
  's3://shared/l%61ke/tenants/a',
])('%j may not', (uri) => {
  expect(policy.allows(parseS3Uri(uri))).toBe(false);
});
