import cytoscape from 'cytoscape';
import dagre from 'cytoscape-dagre';
import { themeColor } from '../../shell/theme.ts';
import type { Tone } from '../layout.tsx';

cytoscape.use(dagre);

export interface GraphNode {
  id: string;
  label?: string;
  /** A second line. */
  note?: string;
  tone?: Tone;
}

interface GraphEdge {
  from: string;
  to: string;
  label?: string;
}

export interface GraphData {
  nodes: GraphNode[];
  edges: GraphEdge[];
}

export interface Drawing {
  select(id: string | undefined): void;
  zoomBy(factor: number): void;
  fit(): void;
  destroy(): void;
}

const PADDING = 20;
const LARGEST_FIT = 1.1;
const CHARACTER_WIDTH = 7.6;
const NARROW_PIXELS = 560;
const TONES: Tone[] = ['accent', 'good', 'warn', 'bad'];

function stylesheet(): cytoscape.StylesheetJson {
  const font = { 'font-family': getComputedStyle(document.body).fontFamily, label: 'data(label)' };
  return [
    {
      selector: 'node',
      style: {
        ...font,
        shape: 'round-rectangle',
        width: 'data(width)',
        height: 'data(height)',
        'font-size': 13,
        'line-height': 1.4,
        'text-valign': 'center',
        'text-wrap': 'wrap',
        color: themeColor('text'),
        'background-color': themeColor('card'),
        'border-color': themeColor('edge'),
        'border-width': 1,
      },
    },
    ...TONES.map((tone) => ({
      selector: `node.${tone}`,
      style: { 'background-color': themeColor(`${tone}-wash`), 'border-color': themeColor(tone) },
    })),
    { selector: 'node.chosen', style: { 'border-width': 2.5, 'border-color': themeColor('accent') } },
    {
      selector: 'edge',
      style: {
        ...font,
        width: 1.5,
        'curve-style': 'bezier',
        'target-arrow-shape': 'triangle',
        'line-color': themeColor('edge'),
        'target-arrow-color': themeColor('edge'),
        'font-size': 11,
        color: themeColor('soft'),
        'text-background-color': themeColor('sunken'),
        'text-background-opacity': 1,
        'text-background-padding': '2px',
      },
    },
  ];
}

/** Cytoscape's ids are positions here, since the caller's may be any text. */
function elementsOf({ nodes, edges }: GraphData): cytoscape.ElementDefinition[] {
  const ids = new Map(nodes.map(({ id }, at) => [id, `n${at}`]));
  return [
    ...nodes.map(({ id, label = id, note, tone }) => {
      const lines = note ? [label, note] : [label];
      const width = 28 + CHARACTER_WIDTH * Math.max(...lines.map(({ length }) => length));
      const data = { id: ids.get(id), key: id, label: lines.join('\n'), width, height: 16 + 18 * lines.length };
      return { data, classes: tone };
    }),
    ...edges
      .filter(({ from, to }) => ids.has(from) && ids.has(to))
      .map(({ from, to, label = '' }) => ({ data: { source: ids.get(from), target: ids.get(to), label } })),
  ];
}

function layoutOf({ edges }: GraphData, narrow: boolean): dagre.DagreLayoutOptions {
  if (narrow) return { name: 'dagre', rankDir: 'TB', nodeSep: 12, rankSep: 48 };
  return { name: 'dagre', rankDir: 'LR', nodeSep: 36, rankSep: edges.some(({ label }) => label) ? 72 : 44 };
}

export function drawGraph(container: HTMLElement, data: GraphData, onSelect: (id: string) => void): Drawing {
  const graph = cytoscape({
    container,
    elements: elementsOf(data),
    style: stylesheet(),
    minZoom: 0.1,
    maxZoom: 3,
    autounselectify: true,
    boxSelectionEnabled: false,
  });
  const fit = (): void => {
    graph.fit(undefined, PADDING);
    graph.zoom(Math.min(graph.zoom(), LARGEST_FIT));
    graph.center();
  };
  const arrange = (): void => {
    // Cytoscape reports a resize late, even after it is destroyed.
    if (graph.destroyed()) return;
    graph.layout(layoutOf(data, container.clientWidth < NARROW_PIXELS)).run();
    fit();
  };
  arrange();
  graph.on('resize', arrange);
  graph.on('tap', 'node', ({ target }) => onSelect(target.data('key')));
  graph.on('mouseover mouseout', 'node', ({ type }) => container.classList.toggle('pointing', type === 'mouseover'));
  return {
    fit,
    select(id) {
      for (const node of graph.nodes()) node.toggleClass('chosen', node.data('key') === id);
    },
    zoomBy(factor) {
      graph.zoom({ level: graph.zoom() * factor, renderedPosition: { x: graph.width() / 2, y: graph.height() / 2 } });
    },
    destroy: () => graph.destroy(),
  };
}
