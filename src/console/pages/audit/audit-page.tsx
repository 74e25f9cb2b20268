import './audit.css';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Audit } from '../../../oversight/audit.ts';
import { callTool } from '../../api/tools.ts';
import { SelectField } from '../../components/controls.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { Icon } from '../../components/icon.tsx';
import { Badge, Facts, Page } from '../../components/layout.tsx';
import { Pager, usePaging } from '../../components/pager.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { formatCount, formatDuration, formatValue } from '../../format.ts';
import { useLoad } from '../../hooks/use-load.ts';
import { navigate } from '../../shell/router.ts';
import type { PageProps } from '../../shell/routes.ts';
import { useSession } from '../../shell/session.ts';

const HOUR_MS = 3_600_000;
const PERIODS = [
  ['', 'All that is kept'],
  ['1', 'Last hour'],
  ['24', 'Last 24 hours'],
  ['168', 'Last 7 days'],
] as const;

type Trail = Awaited<ReturnType<Audit['read']>>;
type AuditedCall = Trail['calls'][number];

export function AuditPage({ route }: PageProps): JSX.Element {
  const { tools } = useSession();
  const tool = route.query.get('tool') ?? '';
  const hours = PERIODS.find(([value]) => value === route.query.get('hours'))?.[0] ?? '';
  const names = [...new Set([...tools, 'chat', tool])].sort().map((name) => [name, name] as const);
  const [round, setRound] = useState(0);
  const refresh = (
    <button type="button" onClick={() => setRound(round + 1)}>
      <Icon name="refresh" />
      Refresh
    </button>
  );
  return (
    <Page title="Audit" lead="Your tenant's calls, newest first, without their data." actions={refresh}>
      <div class="toolbar audit-filters">
        <SelectField
          label="Tool"
          value={tool}
          options={[['', 'All tools'], ...names.filter(([name]) => name)]}
          onChange={(chosen) => navigate('audit', undefined, { tool: chosen, hours })}
        />
        <SelectField
          label="Period"
          value={hours}
          options={PERIODS}
          onChange={(chosen) => navigate('audit', undefined, { tool, hours: chosen })}
        />
      </div>
      <Calls key={`${tool} ${hours} ${round}`} tool={tool || undefined} hours={Number(hours)} />
    </Page>
  );
}

function Calls({ tool, hours }: { tool?: string; hours: number }): JSX.Element {
  const paging = usePaging<string | undefined>(undefined);
  const [opened, setOpened] = useState<AuditedCall>();
  const trail = useLoad(
    (signal) => {
      const since = hours ? new Date(Date.now() - hours * HOUR_MS).toISOString() : undefined;
      return callTool<Trail>('read_audit', { tool, since, cursor: paging.position }, { signal });
    },
    [paging.position],
  );
  const summary = trail.value?.calls.length ? formatCount(trail.value.calls.length, 'call') : '';
  return (
    <>
      <Loaded load={trail}>
        {({ calls }) =>
          calls.length > 0 ? (
            <Table dense label="Calls" columns={columnsOf(setOpened)} rows={calls} />
          ) : (
            <Empty icon="list" title="No calls">
              {tool || hours ? 'None is recorded for this tool and period.' : 'Each call of a tool is recorded here.'}
            </Empty>
          )
        }
      </Loaded>
      <Pager paging={paging} next={trail.value?.next_cursor ?? undefined} summary={summary} />
      {opened && <CallDialog call={opened} onClose={() => setOpened(undefined)} />}
    </>
  );
}

function columnsOf(open: (call: AuditedCall) => void): Column<AuditedCall>[] {
  return [
    {
      title: 'Tool',
      cell: (call) => (
        <button type="button" class="audit-open" aria-haspopup="dialog" onClick={() => open(call)}>
          {call.tool}
        </button>
      ),
    },
    { title: 'Outcome', cell: ({ outcome }) => <Outcome outcome={outcome} /> },
    { title: 'Time (UTC)', cell: ({ at }) => <time dateTime={at}>{at.slice(0, 19).replace('T', ' ')}</time> },
    { title: 'Who', cell: ({ subject }) => subject },
    { title: 'Took', numeric: true, cell: ({ duration_ms }) => formatDuration(duration_ms) },
    { title: 'Arguments', cell: (call) => <code class="audit-arguments">{inOneLine(call.arguments)}</code> },
  ];
}

function inOneLine(args: AuditedCall['arguments']): string {
  return Object.entries(args ?? {})
    .map(([name, value]) => `${name}=${formatValue(value)}`)
    .join(' ');
}

function Outcome({ outcome }: { outcome: string }): JSX.Element {
  return <Badge tone={outcome === 'ok' ? 'good' : 'bad'}>{outcome}</Badge>;
}

function CallDialog({ call, onClose }: { call: AuditedCall; onClose(): void }): JSX.Element {
  const facts = {
    Outcome: <Outcome outcome={call.outcome} />,
    Who: call.subject,
    Took: formatDuration(call.duration_ms),
    Time: call.at,
    Request: call.request_id,
  };
  return (
    <Dialog title={call.tool} onClose={onClose}>
      <Facts facts={facts} />
      <pre>{JSON.stringify(call.arguments, null, 2)}</pre>
    </Dialog>
  );
}
