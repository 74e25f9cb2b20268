/** Draws a tree as an outline, with each box's children under it in as many columns as fit. */

import { joined, type Line, least, moved, type Plan, type Point, planOfBox } from './plan.ts';
import type { Tree } from './tree.ts';

/** From a box's left edge to the trunk under it. */
const TRUNK = 10;
const STUB = 22;
const INDENT = TRUNK + STUB;
const GAP = 10;
const LABEL_HEIGHT = 17;
const NARROWEST_COLUMN = 100;

interface Branch {
  tree: Tree;
  plan: Plan;
}

function trunk(from: Point, to: Point): Line {
  return { kind: 'trunk', from, to };
}

/** A branch with the stub that joins it to a trunk, and the stub's label above it. */
function hung({ tree: { box, link }, plan }: Branch): { plan: Plan; joint: number } {
  const top = GAP + (link?.label ? LABEL_HEIGHT : 0);
  const joint = { x: TRUNK, y: top + box.height / 2 };
  const labelWidth = link?.labelWidth ?? 0;
  const stub: Line = {
    kind: 'stub',
    ...(link?.to === box.id ? { from: joint, to: box.id } : { from: box.id, to: joint }),
    label: link?.label,
    labelShift: { x: (STUB + labelWidth) / 2 + 2, y: -(box.height + LABEL_HEIGHT) / 2 - 1 },
  };
  const rest = { width: INDENT + labelWidth, height: 0, centres: [], lines: [stub] };
  return { plan: joined([moved(plan, { x: INDENT, y: top }), rest]), joint: joint.y };
}

function column(branches: Branch[]): Plan {
  let stack = joined([]);
  let end = 0;
  for (const { plan, joint } of branches.map(hung)) {
    end = stack.height + joint;
    stack = joined([stack, moved(plan, { x: 0, y: stack.height })]);
  }
  return { ...stack, lines: [...stack.lines, trunk({ x: TRUNK, y: 0 }, { x: TRUNK, y: end })] };
}

/** Each branch goes to the column that is shortest so far. */
function inColumns(trees: Tree[], count: number, width: number): Plan {
  const stacks = Array.from({ length: count }, (): Branch[] => []);
  for (const tree of trees) {
    const shortest = least(stacks, (stack) => stack.reduce((sum, branch) => sum + hung(branch).plan.height, 0));
    shortest.push({ tree, plan: outline(tree, width / count - INDENT) });
  }
  let row = joined([]);
  let lastLeft = 0;
  for (const stack of stacks) {
    lastLeft = row.width;
    row = joined([row, moved(column(stack), { x: lastLeft, y: 0 })]);
  }
  const bar = count > 1 ? [trunk({ x: TRUNK, y: 0 }, { x: lastLeft + TRUNK, y: 0 })] : [];
  return { ...row, lines: [...row.lines, ...bar] };
}

/** The shortest outline within `width`, or else the narrowest. */
export function outline({ box, children }: Tree, width: number): Plan {
  if (children.length === 0) return planOfBox(box);
  const most = Math.max(1, Math.min(children.length, Math.floor(width / NARROWEST_COLUMN)));
  const choices = Array.from({ length: most }, (_, at) => inColumns(children, at + 1, width));
  const fitting = choices.filter((choice) => choice.width <= width);
  const below = fitting.length > 0 ? least(fitting, ({ height }) => height) : least(choices, (choice) => choice.width);
  const top = box.height + GAP;
  const plan = joined([planOfBox(box), moved(below, { x: 0, y: top })]);
  return { ...plan, lines: [...plan.lines, trunk({ x: TRUNK, y: box.height }, { x: TRUNK, y: top })] };
}
