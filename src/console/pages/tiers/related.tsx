import type { JSX } from 'preact';
import type { RelatedReply } from '../../../tiers/graph/traverse.ts';
import { callTool } from '../../api/tools.ts';
import type { GraphData } from '../../components/graph/draw.ts';
import { Graph } from '../../components/graph/graph.tsx';
import { Empty, Loaded, Note } from '../../components/states.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { formatCount } from '../../format.ts';
import { useLoad } from '../../hooks/use-load.ts';
import { href } from '../../shell/router.ts';
import { Attributes, formatId, Summary, type TierReply, type ViewProps } from './parts.tsx';

export const MOST_HOPS = 6;
/** More make the labels too small to read. */
const MOST_DRAWN = 40;
const LABEL_LENGTH = 32;

/** As the address holds it. */
export type Walk = Record<'domain' | 'entity' | 'hops' | 'direction', string>;

interface Reached {
  id: string;
  hops: number;
  /** Text, if it was too long for the reply. */
  path: string[] | string;
  relation: string;
  direction: 'in' | 'out';
  kind?: string;
}

type Reply = TierReply<Reached, RelatedReply>;
type WalkProps = ViewProps & { walk: Walk };

export function Related({ walk, address }: WalkProps): JSX.Element {
  const { hops, ...args } = walk;
  const related = useLoad(
    (signal) => callTool<Reply>('find_related_entities', { ...args, max_hops: hops }, { signal }),
    [walk, address.round],
  );
  return <Loaded load={related}>{(reply) => <Found walk={walk} address={address} reply={reply} />}</Loaded>;
}

function Found({ walk, address, reply }: WalkProps & { reply: Reply }): JSX.Element {
  const rows = reply.rows_preview;
  if (rows.length === 0) {
    return (
      <Empty icon="lineage" title="No neighbours">
        {reply.insights.join(' ')}
      </Empty>
    );
  }
  const columns: Column<(typeof rows)[number]>[] = [
    { title: 'Entity', cell: ({ id }) => <a href={href('tiers', 'graph', { ...walk, entity: id })}>{formatId(id)}</a> },
    { title: 'Kind', cell: ({ kind }) => kind },
    { title: 'Hops', numeric: true, cell: ({ hops }) => hops },
    { title: 'Path', cell: ({ path }) => <span class="value">{[path].flat().join(' › ')}</span> },
    { title: 'Last edge', cell: ({ relation, direction }) => (relation ? `${relation} (${direction})` : direction) },
    {
      title: 'Attributes',
      cell: ({ id, hops, path, relation, direction, kind, ...attributes }) => <Attributes values={attributes} />,
    },
  ];
  return (
    <>
      <Summary reply={reply} shown={formatCount(rows.length, 'neighbour')} />
      <Limits walk={walk} address={address} reply={reply} />
      <Graph
        label="Neighbourhood"
        {...pictureOf(walk.entity, rows.slice(0, MOST_DRAWN))}
        selected={walk.entity}
        onSelect={(entity) => address.show({ ...walk, entity })}
      />
      <p class="soft">
        The picture has one shortest path to each{' '}
        {rows.length > MOST_DRAWN ? `of the nearest ${MOST_DRAWN}` : 'neighbour'}, not every edge. Choose an entity to
        move there.
      </p>
      <Table dense label="Neighbours" columns={columns} rows={rows} />
    </>
  );
}

/** Where the list stops, if it stops short. */
function Limits({ walk, address, reply }: WalkProps & { reply: Reply }): JSX.Element | null {
  const { rows_preview: rows, row_count, capped, more_beyond } = reply;
  if (capped || rows.length < row_count) {
    return (
      <Note tone="warn">
        These are the nearest {formatCount(rows.length)} of {capped && 'at least '}
        {formatCount(row_count)}. To see others, choose one direction or move to a neighbour.
      </Note>
    );
  }
  if (!more_beyond) return null;
  const hops = Number(walk.hops);
  const further = hops < MOST_HOPS && (
    <button type="button" onClick={() => address.show({ ...walk, hops: `${hops + 1}` })}>
      More hops
    </button>
  );
  return (
    <Note action={further}>
      More entities lie beyond {formatCount(hops, 'hop')}.{!further && ' Move to one of the farthest to reach them.'}
    </Note>
  );
}

function labelOf(text: string): string {
  const characters = [...text];
  return characters.length > LABEL_LENGTH ? `${characters.slice(0, LABEL_LENGTH).join('')}…` : text;
}

function pictureOf(entity: string, rows: Reached[]): GraphData {
  return {
    nodes: [
      { id: entity, label: labelOf(entity), tone: 'accent' },
      ...rows.map(({ id, kind = '' }) => ({ id, label: labelOf(id), note: labelOf(kind) })),
    ],
    edges: rows.flatMap(({ id, path, relation, direction }) => {
      const via = Array.isArray(path) ? path.at(-2) : undefined;
      if (via === undefined) return [];
      const [from, to] = direction === 'out' ? [via, id] : [id, via];
      return { from, to, label: labelOf(relation) };
    }),
  };
}
