import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { TIER_MIGRATIONS } from '../../../migrations/clickhouse/index.ts';
import { COLD_POLICY } from '../../clickhouse/cold.ts';
import { ask, hasRoom, loadTables } from '../../clickhouse/condition.ts';
import { EmbeddedDriver } from '../../clickhouse/embedded/driver.ts';
import { identifier, literal } from '../../clickhouse/sql.ts';
import { CisternError, messageOf } from '../../common/errors.ts';
import { folderLayout } from '../../folder/layout.ts';
import { claimFolder, findOwner } from '../../folder/ownership.ts';
import { Disk } from '../../store/disk.ts';
import { type Check, type Examination, type Finding, failed, ok } from './check.ts';
import { scratchFolder } from './machine.ts';

const PATIENCE_SECONDS = 15;

const REPAIR = 'Free some room on a full disk, and restore damaged tier files from a backup.';

/** By the names of ClickHouse's errors. */
const REMEDIES: Record<string, string> = {
  AUTHENTICATION_FAILED: 'Correct the user and the password in CISTERN_CLICKHOUSE_URL, percent-encoded.',
  ACCESS_DENIED: 'Grant the user all rights on the database.',
  ASYNC_LOAD_WAIT_FAILED: "Mend or restore the table that ClickHouse's log names, and start ClickHouse again.",
  UNKNOWN_SETTING: 'Upgrade ClickHouse.',
};

export const clickhouseCheck: Check = {
  name: 'clickhouse',
  run: (examination) => {
    const { clickhouseUrl } = examination.settings;
    return clickhouseUrl ? tryServer(clickhouseUrl, examination) : tryEmbedded(examination);
  },
  remedy(cause, { clickhouseUrl }) {
    if (clickhouseUrl) {
      const unreachable =
        "Start ClickHouse, or correct the host and the HTTP interface's port in CISTERN_CLICKHOUSE_URL.";
      return REMEDIES[(cause as { type?: string }).type ?? ''] ?? unreachable;
    }
    if (/Code: \d+|create connection/.test(messageOf(cause))) return REPAIR;
    return 'Install Cistern on this machine so that chdb fits it, or set CISTERN_CLICKHOUSE_URL.';
  },
};

/** The real folder admits one process, so a running server is asked instead. Without tier data, an empty folder serves. */
async function tryEmbedded({ settings: { dataDir }, closers }: Examination): Promise<Finding> {
  let folder = folderLayout(dataDir).tiers;
  if (existsSync(folder)) {
    const claim = await claimFolder(dataDir);
    if (!claim) return askOwner(dataDir);
    closers.add(claim.release);
    closers.add(new Disk(dataDir).borrow('half'));
  } else {
    folder = await scratchFolder(tmpdir(), closers);
  }
  try {
    const driver = await EmbeddedDriver.open(folder);
    closers.add(() => driver.close());
    await loadTables(driver);
    return ok(`Embedded ClickHouse ${await ask(driver, 'SELECT version()')} starts and loads its tables.`);
  } catch (error) {
    if (!(error instanceof CisternError)) throw error;
    return { status: 'warning', message: error.message, hint: error.hint };
  }
}

async function askOwner(dataDir: string): Promise<Finding> {
  const owner = await findOwner(dataDir);
  if (!owner)
    return { status: 'warning', message: 'Another process is starting on the data folder.', hint: 'Run this again.' };
  const reply = await fetch(`${owner.url}/ready`, { signal: AbortSignal.timeout(PATIENCE_SECONDS * 1000) });
  const { checks, causes } = (await reply.json()) as {
    checks?: { tiers?: boolean };
    causes?: { tiers?: string };
  };
  if (checks?.tiers) return ok("The running server's embedded ClickHouse has loaded its tables.");
  return failed(
    causes?.tiers ?? 'The running server does not say how its tiers are.',
    `The server's log has the details. ${REPAIR}`,
  );
}

/** Creates and migrates nothing. */
async function tryServer(url: string, { settings, closers }: Examination): Promise<Finding> {
  const { ServerDriver } = await import('../../clickhouse/server/driver.ts');
  const driver = ServerDriver.outside(url, PATIENCE_SECONDS);
  closers.add(() => driver.close());
  const name = `ClickHouse ${await ask(driver, 'SELECT version()')} at ${new URL(url).origin}`;
  const policy = `SELECT 1 FROM system.storage_policies WHERE policy_name = ${literal(COLD_POLICY)}`;
  if (settings.coldAfterDays && !(await ask(driver, policy))) {
    return failed(
      `${name} has no storage policy "${COLD_POLICY}".`,
      'Give it deploy/clickhouse/cold.xml, or unset CISTERN_COLD_AFTER_DAYS.',
    );
  }
  if (!(await hasRoom(driver))) return failed(`The disk of ${name} is full.`, 'Give it more room.');
  const versions = `${identifier(driver.database)}.schema_versions`;
  if ((await ask(driver, `EXISTS TABLE ${versions}`)) === '0') {
    return ok(`${name} has no tier tables. Their first use lays them out.`);
  }
  await loadTables(driver);
  const found = Number(await ask(driver, `SELECT max(version) FROM ${versions}`));
  const message = `${name} has tier tables of schema version ${found}.`;
  if (found <= TIER_MIGRATIONS.length) return ok(message);
  return failed(message, `Upgrade Cistern: this release reads only up to version ${TIER_MIGRATIONS.length}.`);
}
