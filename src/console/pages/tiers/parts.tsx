/** What the views of the tiers have in common. */
import type { ComponentChildren, JSX } from 'preact';
import type { Envelope } from '../../../tiers/envelope.ts';
import type { IconName } from '../../components/icon.tsx';
import { Badge } from '../../components/layout.tsx';
import { Empty } from '../../components/states.tsx';
import { formatCount, formatDuration, formatValue } from '../../format.ts';
import { useSession } from '../../shell/session.ts';
import type { Address } from './use-address.ts';

export interface ViewProps {
  address: Address;
}

/** A row's other keys are its attributes. */
export type TierReply<Row, Reply = Envelope> = Omit<Reply, 'rows_preview'> & {
  rows_preview: (Row & Record<string, unknown>)[];
};

/** A ranking fills up with rows that match nothing, at score 0. */
export function isMatch({ score }: { score?: number }): boolean {
  return score !== 0;
}

/** In quotes if it has outer spaces, which would not show. */
export function formatId(id: string): string {
  return id === id.trim() ? id : JSON.stringify(id);
}

export function Insights({ insights }: { insights: string[] }): JSX.Element {
  return (
    <ul class="insights">
      {insights.map((insight) => (
        <li key={insight}>{insight}</li>
      ))}
    </ul>
  );
}

export function Attributes({ values }: { values: Record<string, unknown> }): JSX.Element | null {
  const entries = Object.entries(values);
  if (entries.length === 0) return null;
  return (
    <dl class="attributes">
      {entries.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{formatValue(value)}</dd>
        </div>
      ))}
    </dl>
  );
}

/** One line on a reply, which opens to its insights and SQL. */
export function Summary(props: { reply: Omit<Envelope, 'rows_preview'>; shown: string }): JSX.Element {
  const { tier, latency_ms, precision, insights, sql } = props.reply;
  return (
    <details class="tier-summary">
      <summary>
        <Badge tone="accent">{tier}</Badge> {props.shown}{' '}
        <span class="soft">
          · {formatDuration(latency_ms)} · {formatCount(precision.rows_read, 'row')} read
        </span>
      </summary>
      <div class="stack">
        <Insights insights={insights} />
        <pre>{sql}</pre>
      </div>
    </details>
  );
}

interface NothingLoadedProps {
  title: string;
  icon: IconName;
  /** A tool and its arguments, as `cistern call` takes them. */
  example: string;
  lookAgain(): void;
  children: ComponentChildren;
}

export function NothingLoaded({ example, lookAgain, children, ...heading }: NothingLoadedProps): JSX.Element {
  const { auth, tenant } = useSession();
  // In the other modes, the tenant comes with the sign-in.
  const asTenant = auth === 'local' && /^[\w.@-]+$/.test(tenant) ? ` --tenant ${tenant}` : '';
  const action = (
    <>
      <pre class="tier-example">{`cistern call${asTenant} ${example}`}</pre>
      <button type="button" onClick={lookAgain}>
        Look again
      </button>
    </>
  );
  return (
    <Empty {...heading} action={action}>
      {children}
    </Empty>
  );
}
