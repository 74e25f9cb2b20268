import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { useLoad } from '../../hooks/use-load.ts';
import { useTheme } from '../../shell/theme.ts';
import { Icon } from '../icon.tsx';
import { Loaded } from '../states.tsx';
import type { Drawing, GraphData } from './draw.ts';

interface GraphProps extends GraphData {
  label: string;
  selected?: string;
  onSelect(id: string): void;
}

/** A picture of a graph. A canvas has no keyboard and no text, so each node is also a button under it. */
export function Graph(props: GraphProps): JSX.Element {
  const library = useLoad(() => import('./draw.ts'));
  return (
    <figure class="graph" aria-label={props.label}>
      <div class="picture">
        <Loaded load={library}>{({ drawGraph }) => <Picture {...props} drawGraph={drawGraph} />}</Loaded>
      </div>
      <figcaption class="row">
        {props.nodes.map(({ id, label = id }) => (
          <button key={id} type="button" aria-pressed={id === props.selected} onClick={() => props.onSelect(id)}>
            {label}
          </button>
        ))}
      </figcaption>
    </figure>
  );
}

function Picture(props: GraphProps & Pick<typeof import('./draw.ts'), 'drawGraph'>): JSX.Element {
  const { nodes, edges, selected, drawGraph } = props;
  const theme = useTheme();
  const canvas = useRef<HTMLDivElement>(null);
  const drawing = useRef<Drawing | null>(null);
  const latest = useRef(props);
  latest.current = props;
  const content = JSON.stringify([nodes, edges, theme]);

  useEffect(() => {
    if (!canvas.current) return;
    drawing.current = drawGraph(canvas.current, props, (id) => latest.current.onSelect(id));
    return drawing.current.destroy;
  }, [content]);
  useEffect(() => drawing.current?.select(selected), [content, selected]);

  return (
    <>
      <div class="canvas" ref={canvas} />
      <div class="zoom">
        <button type="button" aria-label="Zoom in" onClick={() => drawing.current?.zoomBy(1.3)}>
          <Icon name="plus" />
        </button>
        <button type="button" aria-label="Zoom out" onClick={() => drawing.current?.zoomBy(1 / 1.3)}>
          <Icon name="minus" />
        </button>
        <button type="button" aria-label="Fit to view" onClick={() => drawing.current?.fit()}>
          <Icon name="fit" />
        </button>
      </div>
    </>
  );
}
