import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  type ChartOptions,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
} from 'chart.js';
import { formatValue } from '../../format.ts';
import { themeColor } from '../../shell/theme.ts';
import { type AxisKind, positionOf, ticksOf } from './axis.ts';

Chart.register(BarController, BarElement, LineController, LineElement, PointElement);
Chart.register(CategoryScale, LinearScale, Legend, Tooltip);

export interface ChartSpec {
  /** A ranking is small, with bars that lie on their side. */
  kind: 'bar' | 'line' | 'ranking';
  labels: string[];
  /** Puts each label at its true place, where they would otherwise be evenly spaced. They must be in order. */
  axis?: AxisKind;
  /** The values are as the server sent them. They are rounded to be drawn, but never in a tooltip. */
  series: { name: string; values: unknown[] }[];
}

const PALETTE = ['accent', 'amber', 'violet', 'good', 'bad', 'soft'];
const LONGEST_LABEL = 18;
const MOST_MARKED_POINTS = 60;
const PIXELS_PER_TICK = 90;

function plotted(value: unknown): number | null {
  return value !== null && Number.isFinite(Number(value)) ? Number(value) : null;
}

function shortLabel(label = ''): string {
  return label.length > LONGEST_LABEL ? `${label.slice(0, LONGEST_LABEL - 1)}…` : label;
}

type Scale = NonNullable<ChartOptions<'line'>['scales']>[string];

function trueAxis(axis: AxisKind, positions: number[]): Scale {
  const color = themeColor('soft');
  const look = { type: 'linear', grid: { drawOnChartArea: false }, border: { color: themeColor('line') } } as const;
  if (axis === 'number') {
    const precision = positions.every(Number.isInteger) ? 0 : undefined;
    // Years are numbers too, and take no separator.
    const format = { useGrouping: positions.some((position) => Math.abs(position) >= 10_000) };
    return { ...look, ticks: { color, precision, format, maxRotation: 0, autoSkipPadding: 16 } };
  }
  const [min = 0, max = 0] = [positions[0], positions.at(-1)];
  let texts = new Map<number, string[]>();
  return {
    ...look,
    // An axis without length would show nothing.
    ...(min === max ? { min: min - 1, max: max + 1 } : { min, max }),
    title: { display: axis === 'instant', text: 'UTC', color },
    afterBuildTicks(scale) {
      texts = ticksOf(axis, min, max, Math.max(3, Math.floor(scale.chart.width / PIXELS_PER_TICK)));
      scale.ticks = Array.from(texts.keys(), (value) => ({ value }));
    },
    ticks: { color, maxRotation: 0, autoSkipPadding: 4, callback: (value) => texts.get(Number(value)) },
  };
}

/** Gives the function that removes the chart. */
export function drawChart(canvas: HTMLCanvasElement, { kind, labels, axis, series }: ChartSpec): () => void {
  const ranking = kind === 'ranking';
  const [color, line] = [themeColor('soft'), themeColor('line')];
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  const categories = {
    grid: { display: false },
    border: { color: line },
    ticks: { color, autoSkip: !ranking, callback: (at: number | string) => shortLabel(labels[Number(at)]) },
  };
  const amounts = {
    grid: { color: line, tickLength: ranking ? 0 : 8 },
    border: { display: false },
    ticks: { color, ...(ranking && { maxTicksLimit: 4, precision: 0 }) },
  };
  const positions = axis && labels.map((label) => positionOf(axis, label));
  const datasets = series.map(({ name, values }, at) => {
    const paint = themeColor(PALETTE[at % PALETTE.length] ?? 'accent');
    const data = values.map(plotted);
    // A point between two gaps has no line to show it.
    const isAlone = (index: number): boolean => (data[index - 1] ?? data[index + 1] ?? null) === null;
    const pointRadius = data.map((_, index) => (data.length <= MOST_MARKED_POINTS || isAlone(index) ? 3 : 0));
    const shape = { borderRadius: 3, maxBarThickness: ranking ? 14 : 56, pointRadius, clip: positions && 8 };
    return { label: name, data, backgroundColor: paint, borderColor: paint, ...shape };
  });
  const along = axis && positions ? trueAxis(axis, positions) : categories;
  const chart = new Chart<'line' | 'bar', (number | null)[], string | number>(canvas, {
    type: kind === 'line' ? 'line' : 'bar',
    data: { labels: positions ?? labels, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      indexAxis: ranking ? 'y' : 'x',
      interaction: { mode: 'index', axis: ranking ? 'y' : 'x', intersect: false },
      scales: ranking ? { x: amounts, y: categories } : { x: along, y: amounts },
      plugins: {
        legend: { display: !ranking, align: 'end', labels: { color, boxWidth: 10, boxHeight: 10 } },
        tooltip: {
          callbacks: {
            title: ([item]) => item && labels[item.dataIndex],
            label: ({ dataset, datasetIndex, dataIndex }) =>
              `${dataset.label}: ${formatValue(series[datasetIndex]?.values[dataIndex])}`,
          },
        },
      },
    },
  });
  return () => chart.destroy();
}
