import type { JSX } from 'preact';
import { callTool } from '../../api/tools.ts';
import type { GraphData } from '../../components/graph/draw.ts';
import { Graph } from '../../components/graph/graph.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { formatCount } from '../../format.ts';
import { useLoad } from '../../hooks/use-load.ts';
import { href, navigate } from '../../shell/router.ts';
import { Attributes, Summary, type TierReply } from './parts.tsx';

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

type Reply = TierReply<Reached>;

export function Related({ walk }: { walk: Walk }): JSX.Element {
  const { hops, ...args } = walk;
  const related = useLoad(
    (signal) => callTool<Reply>('find_related_entities', { ...args, max_hops: hops }, { signal }),
    [walk],
  );
  return <Loaded load={related}>{(reply) => <Found walk={walk} reply={reply} />}</Loaded>;
}

function Found({ walk, reply }: { walk: Walk; reply: Reply }): JSX.Element {
  const rows = reply.rows_preview;
  if (rows.length === 0) {
    return (
      <Empty icon="lineage" title="No neighbours">
        {reply.insights[0]}
      </Empty>
    );
  }
  const columns: Column<(typeof rows)[number]>[] = [
    { title: 'Entity', cell: ({ id }) => <a href={href('tiers', 'graph', { ...walk, entity: id })}>{id}</a> },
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
      <Graph
        label="Neighbourhood"
        {...pictureOf(walk.entity, rows.slice(0, MOST_DRAWN))}
        selected={walk.entity}
        onSelect={(entity) => navigate('tiers', 'graph', { ...walk, entity })}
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
