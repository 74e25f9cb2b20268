import cytoscape from 'cytoscape';
import type { Tone } from '../layout.tsx';
import { arrange } from './arrange.ts';
import { type LabelledBox, measure } from './measure.ts';
import type { Line, Plan } from './plan.ts';
import { stylesheet } from './style.ts';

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

const PADDING = 12;
const LARGEST_FIT = 1.1;
/** Labels can still be read at this zoom, so a narrow picture may use it to fit more. */
const LEGIBLE_ZOOM = 0.85;
const NARROW_PIXELS = 560;
/** A new height may bring or remove the page's scrollbar, which must not lead to yet another height. */
const SCROLLBAR = 20;

function elementsOf(boxes: LabelledBox[], { centres, lines }: Plan): cytoscape.ElementDefinition[] {
  const positions = new Map(centres);
  const nodes: cytoscape.ElementDefinition[] = boxes.map(({ node, ...box }) => ({
    data: { ...box, key: node.id },
    position: positions.get(box.id),
    classes: ['box', node.tone ?? 'plain'],
  }));
  // Cytoscape ends a line only at a node.
  const nodeAt = (end: Line['from']): string => {
    if (typeof end === 'string') return end;
    const id = `joint${nodes.length}`;
    nodes.push({ data: { id }, position: { ...end }, classes: 'joint' });
    return id;
  };
  const edges = lines.map(({ kind, from, to, label = '', labelShift }) => ({
    data: { source: nodeAt(from), target: nodeAt(to), label, labelShift },
    classes: kind,
  }));
  return [...nodes, ...edges];
}

/** The container keeps its width, and is made as tall as the graph needs. */
export function drawGraph(container: HTMLElement, data: GraphData, onSelect: (id: string) => void): Drawing {
  const shape = measure(data);
  const graph = cytoscape({
    container,
    style: stylesheet(),
    minZoom: 0.1,
    maxZoom: 3,
    autounselectify: true,
    autoungrabify: true,
    boxSelectionEnabled: false,
  });
  let selected: string | undefined;
  let arrangedWidth = 0;

  const select = (id: string | undefined): void => {
    selected = id;
    for (const node of graph.nodes('.box')) node.toggleClass('chosen', node.data('key') === id);
  };
  // While all of it is on view, the wheel and a finger scroll the page, which a tall picture would otherwise trap.
  const allowPanning = (allowed: boolean): void => {
    graph.userPanningEnabled(allowed);
    container.classList.toggle('pannable', allowed);
  };
  // Cytoscape would cancel a swipe even so. It still learns of a tap, from the mouse events that follow one.
  const listening = new AbortController();
  const hideTouch = (event: Event): void => void (graph.userPanningEnabled() || event.stopPropagation());
  for (const type of ['touchstart', 'touchmove', 'touchend']) {
    container.addEventListener(type, hideTouch, { capture: true, passive: true, signal: listening.signal });
  }
  const fit = (): void => {
    graph.fit(undefined, PADDING);
    graph.zoom(Math.min(graph.zoom(), LARGEST_FIT));
    graph.center();
    allowPanning(false);
  };
  const redraw = (): void => {
    // Cytoscape reports a resize late, even after it is destroyed.
    if (graph.destroyed() || Math.abs(container.clientWidth - arrangedWidth) <= SCROLLBAR) return;
    arrangedWidth = container.clientWidth;
    const room = arrangedWidth - 2 * PADDING;
    const plan = arrange(shape, room < NARROW_PIXELS ? room / LEGIBLE_ZOOM : room);
    graph.elements().remove();
    graph.add(elementsOf(shape.boxes, plan));
    select(selected);
    container.style.height = `${Math.ceil(plan.height * Math.min(LARGEST_FIT, room / plan.width)) + 3 * PADDING}px`;
    graph.resize();
    fit();
  };
  redraw();
  graph.on('resize', () => {
    redraw();
    if (!graph.destroyed() && !graph.userPanningEnabled()) fit();
  });
  graph.on('tap', 'node', ({ target }) => onSelect(target.data('key')));
  graph.on('mouseover mouseout', 'node', ({ type }) => container.classList.toggle('pointing', type === 'mouseover'));
  return {
    fit,
    select,
    zoomBy(factor) {
      graph.zoom({ level: graph.zoom() * factor, renderedPosition: { x: graph.width() / 2, y: graph.height() / 2 } });
      allowPanning(true);
    },
    destroy() {
      listening.abort();
      graph.destroy();
    },
  };
}
