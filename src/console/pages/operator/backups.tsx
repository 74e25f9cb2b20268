import type { JSX } from 'preact';
import type { BackupManifest } from '../../../operator/backup/format.ts';
import type { Unreadable } from '../../../operator/backup/manifests.ts';
import type { BackupReport } from '../../../operator/backup/take.ts';
import { hasCode } from '../../api/errors.ts';
import { type RequestOptions, requestJson } from '../../api/request.ts';
import { Time } from '../../components/layout.tsx';
import { Empty, ErrorNote, Loaded, Loading, Note, Warnings } from '../../components/states.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { formatBytes, formatCount } from '../../format.ts';
import { useLoad } from '../../hooks/use-load.ts';
import { useWrite } from '../../hooks/use-write.ts';

type Backup = BackupManifest | Unreadable;

const COLUMNS: Column<BackupManifest>[] = [
  { title: 'Taken', cell: ({ created_at }) => <Time value={created_at} /> },
  { title: 'Id', cell: ({ id }) => <code class="value">{id}</code> },
  { title: 'Tenants', numeric: true, cell: ({ tenants }) => formatCount(tenants) },
  { title: 'Datasets', numeric: true, cell: ({ datasets }) => formatCount(datasets) },
  { title: 'Tier tables', numeric: true, cell: ({ tier_tables }) => formatCount(tier_tables) },
  { title: 'Size', numeric: true, cell: ({ stored_bytes }) => formatBytes(stored_bytes) },
  { title: 'Cistern', cell: ({ cistern_version }) => cistern_version },
];

export function Backups({ headers }: Pick<RequestOptions, 'headers'>): JSX.Element {
  const list = useLoad((signal) => requestJson<{ backups: Backup[] }>('api/backups', { headers, signal }));
  const taking = useWrite<BackupReport>('Backup');
  const take = async (): Promise<void> => {
    await taking.run(() => requestJson('api/backups', { headers, body: {} }));
    // If only the reply was lost, the list shows that it was taken.
    list.reload();
  };
  // The listing takes no arguments, so it is the server's settings that are at fault.
  const unset = hasCode(list.error, 'invalid_argument') ? list.error : undefined;
  return (
    <>
      <div class="heading">
        <h2>Backups</h2>
        <button type="button" class="primary" disabled={!list.value || taking.busy} onClick={take}>
          Back up now
        </button>
      </div>
      {taking.busy && <Loading label="Taking a backup. It goes on if you leave." />}
      <ErrorNote error={taking.error} />
      {taking.value && <Report report={taking.value} />}
      {unset ? (
        <Empty icon="server" title="Backups are not set up">
          {unset.message} {unset.hint}
        </Empty>
      ) : (
        <Loaded load={list}>{({ backups }) => <BackupList backups={backups} />}</Loaded>
      )}
    </>
  );
}

function Report({ report }: { report: BackupReport }): JSX.Element {
  const { id, new_bytes, pruned, warnings } = report;
  return (
    <>
      <Note tone="good">
        Took backup {id}, which added {formatBytes(new_bytes)}.
        {pruned.length > 0 && ` Pruned ${formatCount(pruned.length, 'older backup')}.`}
      </Note>
      <Warnings warnings={warnings} />
    </>
  );
}

function BackupList({ backups }: { backups: Backup[] }): JSX.Element {
  if (backups.length === 0) {
    return (
      <Empty icon="server" title="No backups yet">
        Take one now, or set <code>CISTERN_BACKUP_HOURS</code> for a schedule.
      </Empty>
    );
  }
  const readable = backups.filter((backup) => 'index' in backup);
  return (
    <>
      <Warnings warnings={backups.flatMap((backup) => ('problem' in backup ? backup.problem : []))} />
      {readable.length > 0 && <Table label="Backups" columns={COLUMNS} rows={readable} />}
      <p class="soft">
        To restore one, stop the servers and run <code>cistern restore ID</code> into a new install. With{' '}
        <code>--check</code> it only verifies the files.
      </p>
    </>
  );
}
