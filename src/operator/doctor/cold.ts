import { tmpdir } from 'node:os';
import { COLD_PROBE_DISK } from '../../clickhouse/cold.ts';
import { ask } from '../../clickhouse/condition.ts';
import type { Driver } from '../../clickhouse/driver.ts';
import { writeColdConfig } from '../../clickhouse/embedded/cold-config.ts';
import { EmbeddedDriver } from '../../clickhouse/embedded/driver.ts';
import { identifier, literal } from '../../clickhouse/sql.ts';
import { messageOf } from '../../common/errors.ts';
import { newId } from '../../common/ids.ts';
import { type Check, type Examination, ok } from './check.ts';
import { scratchFolder } from './machine.ts';

const PATIENCE_SECONDS = 60;

const REMEDIES: [cause: RegExp, hint: string][] = [
  [/(package|module) 'chdb'/, 'Install chdb, set CISTERN_CLICKHOUSE_URL, or unset CISTERN_COLD_AFTER_DAYS.'],
  [
    /SSL|certificate/i,
    'Install the CA certificates where ClickHouse runs, or name a private authority in SSL_CERT_FILE there.',
  ],
  [
    /Access.?Denied|Access.?Key|signature|token/i,
    'Give ClickHouse AWS credentials that may get, put and delete below cold/ in the store.',
  ],
];

/** ClickHouse has its own S3 client, so neither its certificates nor its credentials need be those of the store check. */
export const coldCheck: Check = {
  name: 'cold',
  applies: ({ coldAfterDays }) => Boolean(coldAfterDays),
  needs: ['settings', 'clickhouse'],
  async run(examination) {
    const driver = await openDriver(examination);
    examination.closers.add(() => driver.close());
    if (!(await ask(driver, `SELECT 1 FROM system.disks WHERE name = ${literal(COLD_PROBE_DISK)}`))) {
      const message = `COLD cannot be tried, since ClickHouse has no disk "${COLD_PROBE_DISK}".`;
      return { status: 'warning', message, hint: "Give it this release's deploy/clickhouse/cold.xml." };
    }
    if (!(await ask(driver, `SELECT 1 FROM system.databases WHERE name = ${literal(driver.database)}`))) {
      return {
        status: 'skipped',
        message: 'COLD can be tried once the first use of the tiers has made their database.',
      };
    }
    const run = (sql: string): Promise<string> => driver.run({ id: newId(), sql, settings: {} });
    const table = `${identifier(driver.database)}.${identifier(`doctor_${newId()}`)}`;
    examination.closers.add(() => run(`DROP TABLE IF EXISTS ${table} SYNC`));
    await run(`CREATE TABLE ${table} (n UInt8) ENGINE = StripeLog SETTINGS disk = ${literal(COLD_PROBE_DISK)}`);
    await run(`INSERT INTO ${table} SELECT 1`);
    await ask(driver, `SELECT n FROM ${table}`);
    return ok('ClickHouse writes to COLD and reads from it.');
  },
  remedy: (cause, { clickhouseUrl }) =>
    REMEDIES.find(([pattern]) => pattern.test(messageOf(cause)))?.[1] ??
    `Start the S3 server, or correct ${clickhouseUrl ? 'COLD_URL where ClickHouse runs' : 'CISTERN_S3_ENDPOINT'}.`,
};

/** The data folder admits one embedded engine, so another is given the same settings in an empty folder. */
async function openDriver({ settings, closers }: Examination): Promise<Driver> {
  if (settings.clickhouseUrl) {
    const { ServerDriver } = await import('../../clickhouse/server/driver.ts');
    return ServerDriver.outside(settings.clickhouseUrl, PATIENCE_SECONDS);
  }
  const folder = await scratchFolder(tmpdir(), closers);
  await writeColdConfig(folder, settings);
  return EmbeddedDriver.open(folder);
}
