/** Where each of a figure's rows lies, in the units of its axes. */
import { stackedAreas } from './areas.ts';
import { positionOf } from './axis.ts';
import type { Dimension, Figure, FigureCell } from './figure.ts';

/** Every chart of categories has fewer, and a bar is still two pixels wide. */
const MOST_GROUPED_BARS = 330;
const MOST_MARKED_POINTS = 60;
/** How much of the way to the next place a bar covers. */
const BAR_SHARE = 0.8;

export interface ChartMark {
  /** Its place in the figure's rows. Missing for a point that only shapes a stack. */
  row?: number;
  x: number;
  y: number | null;
  /** A series' index, or a heatmap's value. */
  colour: number;
  /** The other ends of a bar, a cell or an area. */
  x2?: number;
  y2?: number;
  /** It belongs to a stacked area's band below zero. */
  below?: boolean;
  weight?: number;
  /** It is shown as a dot on its line. */
  marked?: boolean;
}

/** A category lies at its index, and reaches half a unit to each side. */
export function marksOf(figure: Figure): ChartMark[] {
  const { kind, rows, weights } = figure;
  const [x, y, colour] = figure.dimensions;
  const marks = rows.map(([xCell = null, yCell = null, colourCell = 0], row) => ({
    row,
    x: placeOf(x, xCell),
    y: yCell === null ? null : placeOf(y, yCell),
    colour: Number(colourCell),
    weight: weights?.[row],
  }));
  const count = colour?.labels?.length ?? 1;
  switch (kind) {
    case 'scatter':
      return marks;
    case 'line':
      return withDots(marks);
    case 'area':
      if (isLoneStack(figure)) return stackedBars(marks, BAR_SHARE);
      return count > 1 ? stackedAreas(wholeSeries(marks, count)) : withDots(stacked(marks));
    case 'histogram':
      return stacked(marks).map((mark) => ({ ...mark, x2: mark.x + (x.step ?? 1) }));
    case 'bar':
      return bars(marks, count);
    case 'heatmap':
      return marks.map((mark) => {
        const [[left, x2], [top, y2]] = [spanOf(x, mark.x), spanOf(y, mark.y ?? 0)];
        return { ...mark, x: left, x2, y: top, y2 };
      });
  }
}

function placeOf({ scale }: Dimension, cell: FigureCell): number {
  return scale === 'category' ? Number(cell) : positionOf(scale, String(cell));
}

function spanOf({ step }: Dimension, place: number): [number, number] {
  return step === undefined ? [place - 0.5, place + 0.5] : [place, place + step];
}

function placesOf(marks: ChartMark[]): number[] {
  return [...new Set(marks.map(({ x }) => x))].sort((a, b) => a - b);
}

/** A point between two gaps has no line to show it. */
function withDots(marks: ChartMark[]): ChartMark[] {
  const sorted = marks.toSorted((a, b) => a.colour - b.colour || a.x - b.x);
  return sorted.map((mark, at) => {
    const isJoined = [sorted[at - 1], sorted[at + 1]].some((next) => next?.colour === mark.colour && next.y !== null);
    return { ...mark, marked: !isJoined || marks.length <= MOST_MARKED_POINTS };
  });
}

/** Each series at every place, with zero where it has no value. */
function wholeSeries(marks: ChartMark[], count: number): (ChartMark & { y: number })[][] {
  const known = new Map(marks.map((mark) => [`${mark.x} ${mark.colour}`, mark]));
  const places = placesOf(marks);
  const marked = places.length * count <= MOST_MARKED_POINTS;
  return Array.from({ length: count }, (_, colour) =>
    places.map((x) => {
      const mark = known.get(`${x} ${colour}`);
      return { ...mark, x, y: mark?.y ?? 0, colour, marked };
    }),
  );
}

/** Negative values have a stack of their own, below zero. */
function stacked(marks: ChartMark[]): ChartMark[] {
  const heights = new Map<string, number>();
  return marks
    .toSorted((a, b) => a.colour - b.colour)
    .map((mark) => {
      if (mark.y === null) return mark;
      const stack = `${mark.x} ${mark.y < 0}`;
      const base = heights.get(stack) ?? 0;
      heights.set(stack, base + mark.y);
      return { ...mark, y: base + mark.y, y2: base };
    });
}

function stackedBars(marks: ChartMark[], width: number): ChartMark[] {
  return stacked(marks).map((mark) => ({ ...mark, x: mark.x - width / 2, x2: mark.x + width / 2 }));
}

/** Areas at a single place have no width, so they are drawn as a bar. */
export function isLoneStack({ kind, rows }: Figure): boolean {
  return kind === 'area' && rows.every(([x]) => x === rows[0]?.[0]);
}

export function areBarsStacked(places: number, series: number): boolean {
  return places * series > MOST_GROUPED_BARS;
}

/** Series stand side by side while there is room and they share places, and are otherwise stacked. */
function bars(marks: ChartMark[], count: number): ChartMark[] {
  const places = placesOf(marks);
  const gaps = places.slice(1).map((place, at) => place - (places[at] ?? 0));
  const room = BAR_SHARE * (gaps.length > 0 ? Math.min(...gaps) : 1);
  if (marks.length === places.length || areBarsStacked(places.length, count)) return stackedBars(marks, room);
  return marks.map((mark) => {
    const x = mark.x - room / 2 + (mark.colour * room) / count;
    return { ...mark, x, x2: x + room / count, y2: 0 };
  });
}
