import { type Box, type Link, least, type Shape } from './plan.ts';

export interface Tree {
  box: Box;
  /** What joins it to its parent, in either direction. */
  link?: Link;
  depth: number;
  children: Tree[];
}

/** Each box that is connected to `root`, by a shortest path. The root's tree comes first. */
function reach({ boxes, links }: Shape, root: Box): [Tree, ...Tree[]] {
  const trees: [Tree, ...Tree[]] = [{ box: root, depth: 0, children: [] }];
  const unreached = new Map(boxes.filter((box) => box !== root).map((box) => [box.id, box]));
  for (const tree of trees) {
    const { id } = tree.box;
    for (const link of [...links.filter(({ to }) => to === id), ...links.filter(({ from }) => from === id)]) {
      const box = unreached.get(link.from === id ? link.to : link.from);
      if (!box) continue;
      unreached.delete(box.id);
      const child = { box, link, depth: tree.depth + 1, children: [] };
      tree.children.push(child);
      trees.push(child);
    }
  }
  return trees;
}

export function connectedParts(shape: Shape): Shape[] {
  const parts: Shape[] = [];
  for (const box of shape.boxes) {
    if (parts.some(({ boxes }) => boxes.includes(box))) continue;
    const ids = new Set(reach(shape, box).map((tree) => tree.box.id));
    parts.push({
      boxes: shape.boxes.filter(({ id }) => ids.has(id)),
      links: shape.links.filter(({ from }) => ids.has(from)),
    });
  }
  return parts;
}

/** A connected graph, hung from its only source, or else from its middle. `others` are the links that this leaves out. */
export function spanningTree(shape: Shape): { root: Tree; others: Link[] } {
  const sources = shape.boxes.filter(({ id }) => !shape.links.some(({ to }) => to === id));
  const choices = (sources.length === 1 ? sources : shape.boxes).map((box) => reach(shape, box));
  const trees = least(choices, (choice) => choice.reduce((sum, { depth }) => sum + depth, 0));
  return { root: trees[0], others: shape.links.filter((link) => !trees.some((tree) => tree.link === link)) };
}
