import { clickhouseUrl } from '../../scripts/services/settings.mjs';
import { freshInstall, stack } from './backend.ts';

/** The settings of an empty install on PostgreSQL, S3 and a ClickHouse database of its own. */
export async function wholeInstall() {
  const settings = await freshInstall('postgres');
  const database = new URL(settings.CISTERN_STORE_URL).pathname.slice(1);
  return { ...settings, CISTERN_CLICKHOUSE_URL: clickhouseUrl(stack.ports, database) };
}
