import { layers } from './layers.ts';
import { outline } from './outline.ts';
import { joined, least, moved, type Plan, type Shape } from './plan.ts';
import { connectedParts, spanningTree } from './tree.ts';

/** Taller layers are a thin column. They get more room where an outline would need curves. */
const TALLEST_ACROSS = { tree: 340, other: 700 };
/** An outline draws other links across its boxes, so it takes few. */
const MOST_CURVES = 4;
const PART_GAP = 32;

/** Moves tall layers apart, or the lines between them would be too steep to follow. */
function widened(plan: Plan, width: number): Plan {
  const factor = Math.max(1, Math.min(width, plan.height) / plan.width);
  const centres: Plan['centres'] = plan.centres.map(([id, { x, y }]) => [id, { x: x * factor, y }]);
  return { ...plan, width: Math.floor(plan.width * factor), centres };
}

function arrangePart(part: Shape, width: number): Plan {
  const { root, others } = spanningTree(part);
  const across = widened(layers(part, 'across'), width);
  if (across.width <= width && across.height <= TALLEST_ACROSS[others.length === 0 ? 'tree' : 'other']) return across;
  const down = layers(part, 'down');
  if (down.width <= width) return down;
  const choices = [across, down];
  if (others.length <= MOST_CURVES) {
    const plan = outline(root, width);
    const curves = others.map(({ from, to, label }) => ({ kind: 'curve' as const, from, to, label }));
    choices.unshift({ ...plan, lines: [...plan.lines, ...curves] });
  }
  return least(choices, (choice) => Math.max(choice.width, width));
}

/** Keeps within `width` where it can, and takes whatever height that needs. Unconnected parts go side by side. */
export function arrange(shape: Shape, width: number): Plan {
  let whole = joined([]);
  let next = { x: 0, y: 0 };
  for (const part of connectedParts(shape)) {
    const plan = arrangePart(part, width);
    if (next.x > 0 && next.x + plan.width > width) next = { x: 0, y: whole.height + PART_GAP };
    whole = joined([whole, moved(plan, next)]);
    next = { x: next.x + plan.width + PART_GAP, y: next.y };
  }
  return whole;
}
