/** What a layout is given, and what it gives. All lengths are pixels at a zoom of 1. */

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export interface Box extends Size {
  id: string;
}

export interface Link {
  from: string;
  to: string;
  label: string;
  labelWidth: number;
}

export interface Shape {
  boxes: Box[];
  links: Link[];
}

export interface Line {
  /** A trunk has no arrow, and leads to stubs. A curve joins two boxes that the layout did not put together. */
  kind: 'across' | 'down' | 'trunk' | 'stub' | 'curve';
  /** A box's id, or a bare point. */
  from: string | Point;
  to: string | Point;
  label?: string;
  /** From the middle of the line to the middle of its label. */
  labelShift?: Point;
}

/** Its top left corner is at 0, 0. */
export interface Plan extends Size {
  centres: [id: string, centre: Point][];
  lines: Line[];
}

export function moved(plan: Plan, by: Point): Plan {
  const shift = ({ x, y }: Point): Point => ({ x: x + by.x, y: y + by.y });
  const shiftEnd = (end: Line['from']): Line['from'] => (typeof end === 'string' ? end : shift(end));
  return {
    width: plan.width + by.x,
    height: plan.height + by.y,
    centres: plan.centres.map(([id, centre]) => [id, shift(centre)]),
    lines: plan.lines.map((line) => ({ ...line, from: shiftEnd(line.from), to: shiftEnd(line.to) })),
  };
}

export function joined(plans: Plan[]): Plan {
  return {
    width: Math.max(0, ...plans.map(({ width }) => width)),
    height: Math.max(0, ...plans.map(({ height }) => height)),
    centres: plans.flatMap(({ centres }) => centres),
    lines: plans.flatMap(({ lines }) => lines),
  };
}

export function planOfBox({ id, width, height }: Box): Plan {
  return { width, height, centres: [[id, { x: width / 2, y: height / 2 }]], lines: [] };
}

export function least<Item>(items: Item[], measure: (item: Item) => number): Item {
  return items.reduce((best, item) => (measure(item) < measure(best) ? item : best));
}
