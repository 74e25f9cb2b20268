import type { JSX } from 'preact';
import { Badge, Card, Facts } from '../../components/layout.tsx';
import { Note } from '../../components/states.tsx';

const PARTS = [
  ['engine', 'Engine'],
  ['store', 'Store'],
  ['registry', 'Registry'],
  ['tiers', 'Tiers'],
] as const;

interface BackEnd {
  kind: string;
  up: boolean;
  /** Why it is not. */
  cause?: string;
  /** Embedded ClickHouse starts at its first use. */
  started?: false;
  version?: string;
  /** A count, or their names. */
  nodes?: number | string[];
  location?: string;
}

export type Cluster = { version: string; auth: string } & Record<(typeof PARTS)[number][0], BackEnd>;

export function Health({ cluster }: { cluster: Cluster }): JSX.Element {
  return (
    <>
      <div class="heading">
        <h2>Back ends</h2>
        <span class="soft">
          Cistern {cluster.version} · {cluster.auth} sign-in
        </span>
      </div>
      {PARTS.some(([part]) => !cluster[part].up) && (
        <Note tone="bad">
          A back end cannot do its work. The server's log has the details, and <code>cistern doctor</code> says what to
          fix.
        </Note>
      )}
      <div class="operator-parts">
        {PARTS.map(([part, title]) => {
          const { kind, cause, version, nodes, location } = cluster[part];
          // The registry counts the servers that hold a lease in it.
          const count = { [part === 'registry' ? 'Replicas' : 'Nodes']: Array.isArray(nodes) ? nodes.length : nodes };
          return (
            <Card key={part} title={title} actions={<Status {...cluster[part]} />}>
              <Facts facts={{ Kind: kind, Cause: cause, Version: version, ...count, Location: location }} />
            </Card>
          );
        })}
      </div>
    </>
  );
}

function Status({ up, started }: BackEnd): JSX.Element {
  if (!up) return <Badge tone="bad">Down</Badge>;
  return started === false ? <Badge>Not started</Badge> : <Badge tone="good">Up</Badge>;
}
