import { tmpdir } from 'node:os';
import { TIER_MIGRATIONS } from '../../../migrations/clickhouse/index.ts';
import { CisternError } from '../../common/errors.ts';
import { newId } from '../../common/ids.ts';
import type { Clickhouse } from '../../tiers/store/clickhouse.ts';
import { COLD_POLICY } from '../../tiers/store/cold.ts';
import { EmbeddedClickhouse } from '../../tiers/store/embedded/clickhouse.ts';
import { identifier, literal } from '../../tiers/store/sql.ts';
import { type Check, type Examination, type Finding, failed, ok } from './check.ts';
import { scratchFolder } from './machine.ts';

const PATIENCE_SECONDS = 15;

/** By the names of ClickHouse's errors. */
const REMEDIES: Record<string, string> = {
  AUTHENTICATION_FAILED: 'Correct the user and the password in CISTERN_CLICKHOUSE_URL, percent-encoded.',
  ACCESS_DENIED: 'Grant the user all rights on the database.',
  UNKNOWN_SETTING: 'Upgrade ClickHouse.',
};

export const clickhouseCheck: Check = {
  name: 'clickhouse',
  run: (examination) => {
    const { clickhouseUrl } = examination.settings;
    return clickhouseUrl ? tryServer(clickhouseUrl, examination) : tryEmbedded(examination);
  },
  remedy: (cause, { clickhouseUrl }) =>
    clickhouseUrl
      ? (REMEDIES[(cause as { type?: string }).type ?? ''] ??
        "Start ClickHouse, or correct the host and the HTTP interface's port in CISTERN_CLICKHOUSE_URL.")
      : 'Install Cistern on this machine so that chdb fits it, or set CISTERN_CLICKHOUSE_URL.',
};

/** On an empty folder, because the real one admits one process, which may be a running server's. */
async function tryEmbedded({ closers }: Examination): Promise<Finding> {
  const folder = await scratchFolder(tmpdir(), closers);
  try {
    const clickhouse = await EmbeddedClickhouse.open(folder);
    closers.add(() => clickhouse.close());
    return ok(`Embedded ClickHouse ${await ask(clickhouse, 'SELECT version()')} starts and answers.`);
  } catch (error) {
    if (!(error instanceof CisternError)) throw error;
    return { status: 'warning', message: error.message, hint: error.hint };
  }
}

/** Creates and migrates nothing. */
async function tryServer(url: string, { settings, closers }: Examination): Promise<Finding> {
  const { ServerClickhouse } = await import('../../tiers/store/server/clickhouse.ts');
  const clickhouse = ServerClickhouse.outside(url, PATIENCE_SECONDS);
  closers.add(() => clickhouse.close());
  const name = `ClickHouse ${await ask(clickhouse, 'SELECT version()')} at ${new URL(url).origin}`;
  const policy = `SELECT 1 FROM system.storage_policies WHERE policy_name = ${literal(COLD_POLICY)}`;
  if (settings.coldAfterDays && !(await ask(clickhouse, policy))) {
    return failed(
      `${name} has no storage policy "${COLD_POLICY}".`,
      'Give it deploy/clickhouse/cold.xml, or unset CISTERN_COLD_AFTER_DAYS.',
    );
  }
  const versions = `${identifier(clickhouse.database)}.schema_versions`;
  if ((await ask(clickhouse, `EXISTS TABLE ${versions}`)) === '0') {
    return ok(`${name} has no tier tables. Their first use lays them out.`);
  }
  const found = Number(await ask(clickhouse, `SELECT max(version) FROM ${versions}`));
  const message = `${name} has tier tables of schema version ${found}.`;
  if (found <= TIER_MIGRATIONS.length) return ok(message);
  return failed(message, `Upgrade Cistern: this release reads only up to version ${TIER_MIGRATIONS.length}.`);
}

async function ask(clickhouse: Clickhouse, sql: string): Promise<string> {
  return (await clickhouse.run({ id: newId(), sql, settings: {} }, 'TSV')).trim();
}
