import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { formatCount } from '../format.ts';

export interface Paging<Position> {
  position: Position;
  /** Missing on the first page. */
  back?(): void;
  forward(next: Position): void;
}

/** A reply is capped in bytes, so pages differ in length, and going back retraces the positions that were visited. */
export function usePaging<Position>(first: Position): Paging<Position> {
  const [visited, setVisited] = useState<Position[]>([]);
  return {
    position: visited.at(-1) ?? first,
    back: visited.length > 0 ? () => setVisited(visited.slice(0, -1)) : undefined,
    forward: (next) => setVisited([...visited, next]),
  };
}

/** Where a page stands in a list whose length is not known before its end. */
export function describePage(noun: string, skipped: number, shown: number, more: boolean, total?: number): string {
  const end = skipped + shown;
  if (shown === 0 || (skipped === 0 && !more)) return formatCount(end, noun);
  const all = total ?? (more ? undefined : end);
  const range = `${noun.replace(/^./, (first) => first.toUpperCase())}s ${formatCount(skipped + 1)}–${formatCount(end)}`;
  return all === undefined ? `${range}. More follow.` : `${range} of ${formatCount(all)}`;
}

/** `next` is missing on the last page. */
export function Pager<Position>(props: { paging: Paging<Position>; next?: Position; summary: string }): JSX.Element {
  const { paging, next } = props;
  return (
    <div class="heading">
      <p class="soft">{props.summary}</p>
      {(paging.back || next !== undefined) && (
        <div class="row">
          <button type="button" disabled={!paging.back} onClick={paging.back}>
            Previous
          </button>
          <button
            type="button"
            disabled={next === undefined}
            onClick={() => next !== undefined && paging.forward(next)}
          >
            Next
          </button>
        </div>
      )}
    </div>
  );
}
