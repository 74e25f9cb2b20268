/** Stacks the series of an area chart, so that no two overlap anywhere between their points. */
import type { ChartMark } from './marks.ts';

/** Beyond this the places lie too close for a bend between them to show. */
const MOST_BENDS = 4000;

type Point = ChartMark & { y: number };

/**
 * Each series has a point at every place. One that changes sign becomes two bands, above zero and below it, since a
 * single band would cross the others on its way from one stack to the other.
 */
export function stackedAreas(series: Point[][]): ChartMark[] {
  const found = crossingsOf(series);
  const crossings = found.flat().length * series.length <= MOST_BENDS ? found : [];
  const whole = series.map((points) =>
    points.flatMap((from, at): Point[] => {
      const to = points[at + 1] ?? from;
      const between = (share: number): Point => ({
        x: from.x * (1 - share) + to.x * share,
        y: from.y * (1 - share) + to.y * share,
        colour: from.colour,
      });
      return [from, ...(crossings[at] ?? []).map(between)];
    }),
  );
  return [false, true].flatMap((below) => {
    const heights: number[] = [];
    return whole.flatMap((points) => {
      const zeroIsBelow = points.some(({ y }) => y < 0) && !points.some(({ y }) => y > 0);
      const isOnSide = ({ y }: Point): boolean => (y === 0 ? zeroIsBelow : y < 0) === below;
      if (!points.some(isOnSide)) return [];
      return points.map((point, at) => {
        const own = isOnSide(point) ? point : { x: point.x, y: 0, colour: point.colour };
        const base = heights[at] ?? 0;
        heights[at] = base + own.y;
        return { ...own, y: base + own.y, y2: base, below };
      });
    });
  });
}

/** For each place, how far on the way to the next one a series passes zero. Every band bends there. */
function crossingsOf(series: Point[][]): number[][] {
  return (series[0] ?? []).map((_, at) => {
    const shares = series.flatMap((points) => {
      const [from, to] = [points[at]?.y ?? 0, points[at + 1]?.y ?? 0];
      return Math.sign(from) * Math.sign(to) < 0 ? 1 / (1 - to / from) : [];
    });
    return [...new Set(shares)].sort((a, b) => a - b);
  });
}
