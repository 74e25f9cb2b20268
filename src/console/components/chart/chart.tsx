import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { useLoad } from '../../hooks/use-load.ts';
import { useTheme } from '../../shell/theme.ts';
import { ErrorNote } from '../states.tsx';
import type { ChartSpec } from './draw.ts';

/** `label` is the picture in words, for those who cannot see it. */
export function Chart({ label, ...spec }: ChartSpec & { label: string }): JSX.Element {
  const library = useLoad(() => import('./draw.ts'));
  const theme = useTheme();
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    if (canvas.current) return library.value?.drawChart(canvas.current, spec);
  }, [library.value, theme, JSON.stringify(spec)]);
  return (
    <div class={`chart ${spec.kind}`}>
      <ErrorNote error={library.error} />
      <canvas ref={canvas} role="img" aria-label={label} />
    </div>
  );
}
