import { asOperator } from '../../catalog/perform.ts';
import { exportTable } from '../../clickhouse/transfer.ts';
import { shuttingDown } from '../../common/call.ts';
import { Closers } from '../../common/closers.ts';
import type { Backups } from '../../http/context.ts';
import type { Settings } from '../../settings/settings.ts';
import { repeat } from '../../upkeep/schedule.ts';
import type { OperatorContext } from '../context.ts';
import { type Archive, openArchive } from './archive.ts';
import type { BackupManifest } from './format.ts';
import { handOver } from './handover.ts';
import { noteBackups } from './known.ts';
import { listBackups, type Unreadable } from './manifests.ts';
import { type BackupOptions, type BackupReport, backUp, backUpIfDue } from './take.ts';

/** The schedule goes by the newest backup's age, so restarts and other replicas do not disturb it. */
const DUE_CHECK_SECONDS = 300;

export function backupsAt(settings: Settings): Promise<(BackupManifest | Unreadable)[]> {
  return withArchive(settings, listBackups);
}

async function withArchive<Result>(settings: Settings, work: (archive: Archive) => Promise<Result>): Promise<Result> {
  const closers = new Closers();
  return work(await openArchive(settings, closers)).finally(() => closers.close());
}

/** A server's backups: those that the operator asks for, and those of the schedule. */
export function serveBackups(context: OperatorContext, closers: Closers): Backups {
  const { settings, clickhouse, log } = context;
  const options: BackupOptions = { exportTier: (file, signal) => exportTable(clickhouse, file, signal) };
  const logged = <Report extends BackupReport | undefined>(report: Report): Report => {
    if (report) log.info({ backup: report.id, new_bytes: report.new_bytes }, 'A backup was taken.');
    for (const warning of report?.warnings ?? []) log.warn(warning);
    return report;
  };
  const hours = settings.backupHours;
  if (hours) {
    repeat(closers, log, Math.min(DUE_CHECK_SECONDS, hours * 3600), (signal) =>
      asOperator(context, signal, (call) => backUpIfDue(context, options, hours, call)).then(logged),
    );
  }

  // A backup outlives its request, which a proxy may cut.
  const closing = new AbortController();
  // Backups may have been taken by an earlier release, or deleted by hand.
  let running: Promise<unknown> | undefined = settings.backupUrl
    ? withArchive(settings, (archive) => noteBackups(context, archive)).catch((error: unknown) =>
        log.warn({ err: error }, 'The backups could not be listed.'),
      )
    : undefined;
  closers.add(() => {
    closing.abort(shuttingDown());
    return running;
  });
  return {
    list: () => backupsAt(settings),
    take() {
      const backup = asOperator(context, closing.signal, (call) => backUp(context, options, call)).then(logged);
      running = Promise.allSettled([running, backup]).then(() => {});
      return backup;
    },
    handOver: (request, signal) => handOver(context, request, signal),
  };
}
