import type { JSX } from 'preact';

const FENCED = /^```.*\n([\s\S]*?)^```[ \t]*$/m;
const INLINE = /(`[^`\n]+`|\*\*[^*\n]+\*\*)/;

/** A model's text, with code and bold built as elements. Links and images stay text, since data may have planted them. */
export function Prose({ text }: { text: string }): JSX.Element {
  // Splitting on a pattern with one group puts the matches at the odd places.
  const blocks = text.split(FENCED).map((block, at) => {
    if (at % 2 === 1) return <pre key={at}>{block}</pre>;
    return block.trim() && <p key={at}>{block.trim().split(INLINE).map(inline)}</p>;
  });
  return <div class="prose">{blocks}</div>;
}

function inline(piece: string, at: number): JSX.Element | string {
  if (at % 2 === 0) return piece;
  return piece.startsWith('`') ? <code>{piece.slice(1, -1)}</code> : <strong>{piece.slice(2, -2)}</strong>;
}
