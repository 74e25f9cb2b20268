import cytoscape from 'cytoscape';
import dagre from 'cytoscape-dagre';
import { joined, moved, type Plan, planOfBox, type Shape } from './plan.ts';

cytoscape.use(dagre);

function spacing({ boxes, links }: Shape, kind: 'across' | 'down'): dagre.DagreLayoutOptions {
  const label = Math.max(0, ...links.map(({ labelWidth }) => labelWidth));
  if (kind === 'across') return { name: 'dagre', rankDir: 'LR', nodeSep: 18, rankSep: label + 44 };
  // Halfway along a fan, its lines are half as far apart as its boxes.
  const nodeSep = Math.max(12, 2 * label + 16 - Math.min(...boxes.map(({ width }) => width)));
  return { name: 'dagre', rankDir: 'TB', nodeSep, rankSep: label ? 60 : 40 };
}

/** Puts the boxes in layers, so that every arrow points the same way. */
export function layers(shape: Shape, kind: 'across' | 'down'): Plan {
  const graph = cytoscape({
    headless: true,
    styleEnabled: true,
    style: [{ selector: 'node', style: { width: 'data(width)', height: 'data(height)' } }],
    elements: [
      ...shape.boxes.map((box) => ({ data: { ...box } })),
      ...shape.links.map(({ from, to }) => ({ data: { source: from, target: to } })),
    ],
  });
  graph.layout(spacing(shape, kind)).run();
  const placed = shape.boxes.map((box) => {
    const { x, y } = graph.getElementById(box.id).position();
    return { box, x: x - box.width / 2, y: y - box.height / 2 };
  });
  graph.destroy();
  const [left, top] = [Math.min(...placed.map(({ x }) => x)), Math.min(...placed.map(({ y }) => y))];
  const plan = joined(placed.map(({ box, x, y }) => moved(planOfBox(box), { x: x - left, y: y - top })));
  return { ...plan, lines: shape.links.map(({ from, to, label }) => ({ kind, from, to, label })) };
}
