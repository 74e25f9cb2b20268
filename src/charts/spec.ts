/** The one definition of how a figure looks, as a Vega specification. */
import type { Config, Mark, Spec } from 'vega';
import { type ChartKind, type Figure, MOST_COLOURS } from './figure.ts';
import { axisGuide, CHARACTER_PIXELS, heatGuide, oneLine, seriesGuide } from './guides.ts';
import { isLoneStack, marksOf } from './marks.ts';

const THEMES = {
  light: { ink: '#14262e', soft: '#4a5d66', grid: '#e0e6e9' },
  dark: { ink: '#e3ecef', soft: '#a9bbc3', grid: '#33444c' },
};

export interface Look {
  width: number;
  theme: keyof typeof THEMES;
  font: string;
  /** A picture holds its own notes. A page has tooltips, and a thumbnail also has no titles. */
  use: 'picture' | 'page' | 'thumbnail';
}

const BAR_PIXELS = 18;
const NOTE_PIXELS = 15;

export function specOf(figure: Figure, look: Look): Spec & { width: number; height: number } {
  const { title } = figure;
  const kind = isLoneStack(figure) ? 'bar' : figure.kind;
  const { width, use } = look;
  const [x, y, colour] = figure.dimensions;
  const marks = marksOf(figure);
  const given = marks.filter(({ row }) => row !== undefined);
  const titled = use !== 'thumbnail';
  const longest = Math.max(0, ...(x.labels ?? []).map(({ length }) => length));
  const isCrowded = (x.labels?.length ?? 0) * (longest + 1) * CHARACTER_PIXELS > width - 80;
  const lying = kind === 'bar' && (isCrowded || !titled);
  const bands = (lying ? x : y).labels?.length ?? 0;
  const plotPixels = titled ? Math.max(330, bands * BAR_PIXELS, lying ? marks.length * 5 : 0) : 110;
  const notes = use === 'picture' ? figure.notes.map(oneLine) : [];
  const height = plotPixels + (titled ? 120 : 26) + (colour?.labels ? 50 : 0) + notes.length * NOTE_PIXELS;

  const isSolid = kind !== 'line' && kind !== 'scatter';
  const along = (name: 'x' | 'y', upright: boolean): ReturnType<typeof axisGuide> =>
    axisGuide({
      name,
      dimension: name === 'x' ? x : y,
      places: marks.flatMap((mark) => [mark[name] ?? [], mark[`${name}2`] ?? []].flat()),
      middles: given.map((mark) => Math.round(((mark[name] ?? 0) + (mark[`${name}2`] ?? mark[name] ?? 0)) / 2)),
      upright,
      pixels: upright ? plotPixels : width - (bands > 0 ? Math.min(200, width * 0.4) : 80),
      width,
      filled: isSolid && (name === 'y' || kind === 'heatmap'),
      titled,
    });
  const values = marks.map((mark) => mark.colour);
  const guides = [
    along('x', lying),
    along('y', !lying),
    kind === 'heatmap' ? heatGuide(colour?.name ?? '', values) : seriesGuide(colour, width, THEMES[look.theme].ink),
  ];
  const heaviest = Math.max(2, ...(figure.weights ?? []));
  return {
    width,
    height,
    padding: titled ? 12 : 2,
    autosize: { type: 'fit', contains: 'padding' },
    config: configOf(look),
    ...(titled && {
      title: { text: { signal: 'heading' }, subtitle: { signal: 'notes' }, limit: width - 30, frame: 'bounds' },
    }),
    signals: [
      { name: 'heading', value: oneLine(title) },
      { name: 'notes', value: notes },
      ...guides.flatMap(({ signals }) => signals),
    ],
    data: [
      { name: 'marks', values: marks.map((mark) => ({ ...mark, paint: paintOf(kind, mark.colour) })) },
      {
        name: 'points',
        source: 'marks',
        transform: [{ type: 'filter', expr: 'datum.y != null && datum.row != null' }],
      },
      { name: 'dots', source: 'points', transform: [{ type: 'filter', expr: 'datum.marked' }] },
    ],
    scales: [
      ...guides.flatMap(({ scales }) => scales),
      { name: 'weight', type: 'log', domain: [1, heaviest], range: [0.25, 1] },
    ],
    axes: guides.flatMap(({ axes = [] }) => axes),
    legends: marks.length > 0 ? guides.flatMap(({ legends = [] }) => legends) : [],
    marks: marks.some((mark) => mark.y !== null) ? shapesOf({ ...figure, kind }, lying, look) : [nothing(look)],
  };
}

function paintOf(kind: ChartKind, colour: number): number {
  return kind === 'heatmap' ? colour : Math.min(colour, MOST_COLOURS);
}

const at = (scale: string, field = scale): { scale: string; field: string } => ({ scale, field });
const PAINT = at('colour', 'paint');
const POINT = { x: at('x'), y: at('y') };
/** The first series are drawn last, so the grey ones cover none. */
const BACK_TO_FRONT = { field: 'datum.colour', order: 'descending' } as const;

function shapesOf({ kind, rows, weights }: Figure, lying: boolean, { use }: Look): Mark[] {
  const tips = use === 'picture' ? [] : NEAREST_POINT;
  const dots = (data: string, look: object): Mark => ({
    type: 'symbol',
    from: { data },
    sort: BACK_TO_FRONT,
    encode: { update: { ...POINT, fill: PAINT, ...look } },
  });
  if (kind === 'scatter') {
    const fillOpacity = weights ? at('weight') : { value: rows.length > 200 ? 0.6 : 0.9 };
    return [dots('points', { size: { value: rows.length > 200 && !weights ? 22 : 50 }, fillOpacity }), ...tips];
  }
  if (kind === 'line' || kind === 'area') {
    const strokeWidth = { signal: `datum.colour >= ${MOST_COLOURS} || ${rows.length > 1000} ? 1 : 2` };
    const look =
      kind === 'area'
        ? { y2: at('y', 'y2'), fill: PAINT, fillOpacity: { value: 0.85 } }
        : { stroke: PAINT, strokeWidth, strokeJoin: { value: 'bevel' } };
    const update = { ...POINT, defined: { signal: 'datum.y != null' }, ...look };
    const lines: Mark = {
      type: 'group',
      from: { facet: { name: 'series', data: 'marks', groupby: ['colour', 'below'] } },
      sort: BACK_TO_FRONT,
      marks: [{ type: kind, from: { data: 'series' }, encode: { update } } as Mark],
    };
    return [lines, dots('dots', { size: { value: 36 } }), ...tips];
  }
  // However many bars there are, none is too thin to see.
  const gap = { bar: 0, histogram: 1, heatmap: 0.5 }[kind];
  const size = {
    signal: `clamp(abs(scale('x', datum.x2) - scale('x', datum.x)) - ${gap}, 1, ${kind === 'bar' ? 90 : 1e4})`,
  };
  const middle = { signal: "(scale('x', datum.x) + scale('x', datum.x2)) / 2" };
  const place = lying
    ? { yc: middle, height: size, x: at('y'), x2: at('y', 'y2') }
    : { xc: middle, width: size, y: at('y'), y2: at('y', 'y2') };
  // Nor is the bin of a lone outlier too low.
  const raised = kind === 'histogram' && { y: { signal: "min(scale('y', datum.y), scale('y', datum.y2) - 1.5)" } };
  const update = { ...place, ...raised, fill: PAINT, tooltip: { signal: '{row: datum.row}' } };
  return [{ type: 'rect', from: { data: 'points' }, encode: { update } }];
}

/** Unseen cells, each of which gives the tooltip of the point that is nearest. */
const NEAREST_POINT: Mark[] = [
  {
    type: 'path',
    from: { data: 'points' },
    encode: { update: { fill: { value: 'transparent' }, tooltip: { signal: '{row: datum.row}' } } },
    transform: [
      {
        type: 'voronoi',
        x: { expr: "scale('x', datum.datum.x)" },
        y: { expr: "scale('y', datum.datum.y)" },
        size: [{ signal: 'width' }, { signal: 'height' }],
      },
    ],
  },
];

function nothing({ theme }: Look): Mark {
  const place = { x: { signal: 'width / 2' }, y: { signal: 'height / 2' }, align: { value: 'center' as const } };
  const text = { text: { value: 'Nothing to draw' }, fontSize: { value: 15 }, fill: { value: THEMES[theme].soft } };
  return { type: 'text', encode: { update: { ...place, ...text } } };
}

function configOf({ theme, font, use }: Look): Config {
  const { ink, soft, grid } = THEMES[theme];
  const labels = { labelFont: font, labelFontSize: 12, labelColor: soft };
  const titles = { titleFont: font, titleFontSize: 12, titleFontWeight: 600, titleColor: ink } as const;
  const subtitle = { subtitleFont: font, subtitleFontSize: 11, subtitleColor: soft, subtitleLineHeight: NOTE_PIXELS };
  return {
    background: use === 'picture' ? 'white' : null,
    text: { font },
    title: { font, fontSize: 16, fontWeight: 600, color: ink, anchor: 'start', offset: 12, ...subtitle },
    axis: { ...labels, ...titles, titlePadding: 8, domainColor: grid, tickColor: grid, gridColor: grid },
    legend: { ...labels, ...titles, symbolType: 'square', columnPadding: 14, offset: 12 },
  };
}
