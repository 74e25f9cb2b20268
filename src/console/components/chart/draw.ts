import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
} from 'chart.js';
import { formatValue } from '../../format.ts';
import { themeColor } from '../../shell/theme.ts';

Chart.register(BarController, BarElement, LineController, LineElement, PointElement);
Chart.register(CategoryScale, LinearScale, Legend, Tooltip);

export interface ChartSpec {
  /** A ranking is small, with bars that lie on their side. */
  kind: 'bar' | 'line' | 'ranking';
  labels: string[];
  /** The values are as the server sent them. They are rounded to be drawn, but never in a tooltip. */
  series: { name: string; values: unknown[] }[];
}

const PALETTE = ['accent', 'amber', 'violet', 'good', 'bad', 'soft'];
const LONGEST_LABEL = 18;

function plotted(value: unknown): number | null {
  return value !== null && Number.isFinite(Number(value)) ? Number(value) : null;
}

function shortLabel(label = ''): string {
  return label.length > LONGEST_LABEL ? `${label.slice(0, LONGEST_LABEL - 1)}…` : label;
}

/** Gives the function that removes the chart. */
export function drawChart(canvas: HTMLCanvasElement, { kind, labels, series }: ChartSpec): () => void {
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
  const datasets = series.map(({ name, values }, at) => {
    const paint = themeColor(PALETTE[at % PALETTE.length] ?? 'accent');
    const shape = { borderRadius: 3, maxBarThickness: ranking ? 14 : 56, pointRadius: labels.length > 60 ? 0 : 3 };
    return { label: name, data: values.map(plotted), backgroundColor: paint, borderColor: paint, ...shape };
  });
  const chart = new Chart(canvas, {
    type: kind === 'line' ? 'line' : 'bar',
    data: { labels, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      indexAxis: ranking ? 'y' : 'x',
      interaction: { mode: 'index', axis: ranking ? 'y' : 'x', intersect: false },
      scales: ranking ? { x: amounts, y: categories } : { x: categories, y: amounts },
      plugins: {
        legend: { display: !ranking, align: 'end', labels: { color, boxWidth: 10, boxHeight: 10 } },
        tooltip: {
          callbacks: {
            label: ({ dataset, datasetIndex, dataIndex }) =>
              `${dataset.label}: ${formatValue(series[datasetIndex]?.values[dataIndex])}`,
          },
        },
      },
    },
  });
  return () => chart.destroy();
}
