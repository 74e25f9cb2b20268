import { mkdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Settings } from '../../settings/settings.ts';
import { COLD_POLICY, COLD_PROBE_DISK } from '../cold.ts';
import { CONFIG_FILE } from './protocol.ts';

/**
 * Tells the embedded engine where COLD is, as deploy/clickhouse/cold.xml tells a server. The file holds no
 * credentials. It stays when the setting goes, because the rows that have moved cannot be read without it.
 */
export async function writeColdConfig(
  folder: string,
  { storeUrl, s3Endpoint, coldAfterDays }: Settings,
): Promise<void> {
  if (!storeUrl || !coldAfterDays) return;
  const { host: bucket, pathname } = new URL(storeUrl);
  const region = process.env.AWS_REGION ?? 'us-east-1';
  const root = s3Endpoint
    ? `${s3Endpoint.replace(/\/$/, '')}/${bucket}`
    : `https://${bucket}.s3.${region}.amazonaws.com`;
  // The engine must start while S3 is away, so it makes no access check. `cistern doctor` does.
  const disk = `
      <type>s3</type>
      <endpoint>${escaped(`${root}${pathname.replace(/\/$/, '')}/cold/`)}</endpoint>
      <region>${escaped(region)}</region>
      <use_environment_credentials>true</use_environment_credentials>
      <skip_access_check>true</skip_access_check>`;
  const config = `<clickhouse><storage_configuration>
  <disks>
    <cistern_cold>${disk}
    </cistern_cold>
    <${COLD_PROBE_DISK}>${disk}
      <s3_retry_attempts>1</s3_retry_attempts>
    </${COLD_PROBE_DISK}>
  </disks>
  <policies><${COLD_POLICY}>
    <volumes>
      <default><disk>default</disk></default>
      <cold><disk>cistern_cold</disk><perform_ttl_move_on_insert>false</perform_ttl_move_on_insert></cold>
    </volumes>
    <move_factor>0</move_factor>
  </${COLD_POLICY}></policies>
</storage_configuration></clickhouse>
`;
  const file = join(folder, CONFIG_FILE);
  await mkdir(folder, { recursive: true });
  await writeFile(`${file}.new`, config, { flush: true });
  await rename(`${file}.new`, file);
}

function escaped(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
}
