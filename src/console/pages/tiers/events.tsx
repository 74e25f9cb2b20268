import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { ApiError } from '../../api/errors.ts';
import { callTool } from '../../api/tools.ts';
import { Form, SelectField, TextField } from '../../components/controls.tsx';
import { Badge } from '../../components/layout.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { formatCount } from '../../format.ts';
import { useLoad, usePolling } from '../../hooks/use-load.ts';
import { navigate } from '../../shell/router.ts';
import type { PageProps } from '../../shell/routes.ts';
import { InDomain } from './in-domain.tsx';
import { Attributes, NothingLoaded, Summary, type TierReply } from './parts.tsx';
import { useDraft } from './use-draft.ts';

const POLL_MS = 3000;
const WINDOWS = [
  ['', 'Last hour, or as filtered'],
  ['5', 'Last 5 minutes'],
  ['60', 'Last hour'],
  ['1440', 'Last 24 hours'],
  // An event is kept from its load, however old its time is.
  ['1e9', 'Any time'],
] as const;
const CLOCK = new Intl.DateTimeFormat('en', { dateStyle: 'medium', timeStyle: 'medium', hourCycle: 'h23' });
const EXAMPLE = `load_tier domain=sre into=events \\\n  rows='[{"message": "Timeout", "service": "api"}]'`;

type Reply = TierReply<{ id: string; ts: string; message: string }>;

export function Events({ route }: PageProps): JSX.Element {
  const empty = (lookAgain: () => void): JSX.Element => (
    <NothingLoaded title="No events yet" icon="clock" example={EXAMPLE} lookAgain={lookAgain}>
      Agents add events with <code>load_tier</code>, and they show here until they expire. To try it:
    </NothingLoaded>
  );
  return (
    <InDomain route={route} view="events" table="hot.events" empty={empty}>
      {(domain, field) => <Feed domain={domain} domainField={field} query={route.query} />}
    </InDomain>
  );
}

function Feed(props: { domain: string; domainField?: JSX.Element; query: URLSearchParams }): JSX.Element {
  const { domain, query } = props;
  const filter = query.get('filter') ?? undefined;
  const minutes = WINDOWS.find(([value]) => value === query.get('minutes'))?.[0] ?? '';
  const [draft, setDraft] = useDraft(filter);
  const [paused, setPaused] = useState(false);
  const args = { domain, filter, window_minutes: minutes ? Number(minutes) : undefined };
  const events = useLoad((signal) => callTool<Reply>('search_events', args, { signal }), [args]);
  // An outage may pass, but a bad filter or a lacking scope will not.
  const refused = events.error instanceof ApiError && events.error.code !== 'unavailable';
  const live = !paused && !refused;
  usePolling(events, live ? POLL_MS : undefined);
  const show = (chosen: string): void => navigate('tiers', 'events', { domain, filter: draft.trim(), minutes: chosen });
  const toggle = (): void => {
    if (!live) events.reload();
    setPaused(live);
  };

  return (
    <>
      <Form class="toolbar tier-form" onSubmit={() => show(minutes)}>
        {props.domainField}
        <SelectField label="Window" value={minutes} options={WINDOWS} onChange={show} />
        <TextField
          label="Filter"
          type="search"
          placeholder="service = 'api' AND latency_ms > 500"
          value={draft}
          onChange={setDraft}
        />
        <button type="submit" class="primary">
          Apply
        </button>
        <div class="row">
          <button type="button" onClick={toggle}>
            {live ? 'Pause' : 'Resume'}
          </button>
          <Badge tone={live ? 'good' : 'plain'}>{live ? 'Live' : 'Paused'}</Badge>
        </div>
      </Form>
      <Loaded load={events}>{(reply) => <EventList reply={reply} />}</Loaded>
    </>
  );
}

function EventList({ reply }: { reply: Reply }): JSX.Element {
  const events = reply.rows_preview;
  if (events.length === 0) {
    return (
      <Empty icon="clock" title="No events match">
        {reply.insights[0]}
      </Empty>
    );
  }
  return (
    <>
      <Summary reply={reply} shown={formatCount(events.length, 'event')} />
      <ol class="card entries events" aria-label="Events">
        {events.map(({ id, ts, message, ...attributes }, at) => (
          <li key={at}>
            <time class="soft" dateTime={ts} title={`${ts}, id ${id}`}>
              {CLOCK.format(new Date(ts))}
            </time>
            <div class="entry">
              {message && <p>{message}</p>}
              <Attributes values={attributes} />
            </div>
          </li>
        ))}
      </ol>
    </>
  );
}
