import type { GraphData, GraphNode } from './draw.ts';
import type { Box, Link } from './plan.ts';
import { FONT_SIZE, fontFamily } from './style.ts';

export type LabelledBox = Box & { node: GraphNode; label: string };

const WIDEST_TEXT = 220;

/** Shortens in the middle, because long names often differ only at their end. */
function fitted(text: string, fontSize: number, pen: CanvasRenderingContext2D | null): { text: string; width: number } {
  if (pen) pen.font = `${fontSize}px ${fontFamily()}`;
  const widthOf = (line: string): number => pen?.measureText(line).width ?? line.length * fontSize;
  let shown = text.replace(/\s+/g, ' ');
  const characters = [...shown];
  for (let kept = Math.min(characters.length >> 1, 40); kept > 0 && widthOf(shown) > WIDEST_TEXT; kept--) {
    shown = [...characters.slice(0, kept), '…', ...characters.slice(-kept)].join('');
  }
  return { text: shown, width: widthOf(shown) };
}

/** A box's id is its position, since the caller's may be any text. */
export function measure({ nodes, edges }: GraphData): { boxes: LabelledBox[]; links: Link[] } {
  const pen = document.createElement('canvas').getContext('2d');
  const boxes = nodes.map((node, at) => {
    const lines = [node.label ?? node.id, ...(node.note ? [node.note] : [])].map((line) =>
      fitted(line, FONT_SIZE.node, pen),
    );
    return {
      id: `n${at}`,
      node,
      label: lines.map(({ text }) => text).join('\n'),
      width: 20 + Math.max(24, ...lines.map(({ width }) => width)),
      height: 12 + 17 * lines.length,
    };
  });
  const ids = new Map(boxes.map(({ id, node }) => [node.id, id]));
  const links = edges.flatMap((edge) => {
    const [from, to] = [ids.get(edge.from), ids.get(edge.to)];
    const { text, width } = fitted(edge.label ?? '', FONT_SIZE.edge, pen);
    return from && to ? { from, to, label: text, labelWidth: width } : [];
  });
  return { boxes, links };
}
