/** Turns a channel's values into a few categories or bins. */
import { type Dimension, MOST_COLOURS } from '../../charts/figure.ts';
import { type Channel, counted, type Points } from './points.ts';

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const CLOCK_STEPS = [
  ...[1, 5, 10, 30].flatMap((count) => [count * SECOND, count * MINUTE]),
  ...[1, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 14].map((count) => count * DAY),
].sort((a, b) => a - b);

/** Bins of time are counted from it, so that those of weeks start with one. */
const FIRST_MONDAY = 4 * DAY;

/** Ways to sort categories: by a value `v`, its first row `n`, its `weight`, and the `total` of values. */
export const ORDERS = {
  rows: 'n',
  values: 'v',
  // A few series keep their colours from one chart to the next.
  colours: `CASE WHEN total <= ${MOST_COLOURS} THEN v END, weight DESC NULLS LAST, n`,
};

interface Ranking {
  most: number;
  /** The aggregate by which the greatest are kept. */
  weight: string;
  order: string;
  /** What becomes of the others, as a sentence ends. Or they are left out, but for the one with the `lowest` value. */
  fate: string | { lowest: Channel };
}

/** Replaces values by their indexes, with one more for any others that stay. Says whether there were others. */
export async function categorize(
  points: Points,
  channel: Channel,
  { most, weight, order, fate }: Ranking,
): Promise<boolean> {
  const folds = typeof fate === 'string';
  const isLowest = folds ? 'false' : `row_number() OVER (ORDER BY min(${fate.lowest}), min(n)) = 1`;
  const ranking = 'is_lowest DESC, weight DESC NULLS LAST, n';
  const greatest = `SELECT * FROM (
      SELECT ${channel} AS v, min(n) AS n, ${weight} AS weight, count(*) OVER () AS total, ${isLowest} AS is_lowest
      FROM ${points.from} GROUP BY 1
    ) ORDER BY ${ranking} LIMIT ${most + 1}`;
  const kept = await points.rows(
    `SELECT v, n, total FROM (${greatest})
     QUALIFY total <= ${most + 1} OR row_number() OVER (ORDER BY ${ranking}) <= ${most} ORDER BY ${order}`,
  );
  const labels = points.labels(
    channel,
    kept.map(([value]) => value),
  );
  const others = Number(kept[0]?.[2] ?? 0) - kept.length;
  if (others > 0) {
    const values = `${counted(others, 'value')} of ${points.nameOf(channel)}`;
    if (folds) labels.push(`Other (${others.toLocaleString('en')})`);
    points.notes.push(
      folds
        ? `Beyond the ${most} largest, ${values} are ${fate}.`
        : `Left out: ${values}. The ${most} that are drawn are the largest, and the lowest.`,
    );
  }
  if (kept.some(([value]) => value === null))
    points.notes.push(`A null ${points.nameOf(channel)} is shown as "(null)".`);
  // Each value is found again by its first row, so that none has to be written into SQL.
  const firsts = `[${kept.map(([, n]) => n).join(', ')}]::BIGINT[]`;
  const indexes = `SELECT ${channel} AS v, list_position(${firsts}, n) - 1 AS i FROM ${points.from} WHERE n IN (${kept.map(([, n]) => n).join(', ') || -1})`;
  points.from = `(SELECT p.* REPLACE (coalesce(i, ${kept.length}) AS ${channel})
    FROM ${points.from} AS p ${folds ? 'LEFT' : ''} JOIN (${indexes}) AS c ON p.${channel} IS NOT DISTINCT FROM v)`;
  points.dimensions[channel] = { name: points.dimensions[channel].name, scale: 'category', labels };
  return others > 0;
}

/** Replaces values by the starts of at most about `most` bins of a round width. */
export async function bin(points: Points, channel: Channel, most: number): Promise<void> {
  const dimension = points.dimensions[channel];
  const value = `${channel}::DOUBLE`;
  const [least = 0, greatest = 0, fractions = 0] = await points.measure(
    `min(${value}), max(${value}), count(*) FILTER (${value} <> floor(${value}))`,
  );
  const rough = greatest / most - least / most;
  if (dimension.scale === 'number') {
    // Bins finer than a double's digits would have no distinct edges.
    const finest = Math.max(fractions > 0 ? 0 : 1, Math.abs(greatest) / 1e12, Math.abs(least) / 1e12);
    const step = roundStep(rough > 0 ? Math.max(rough, finest) : Math.max(1, finest));
    // 0.3 / 0.1 is just under 3.
    const start = `floor(round(${value} / ${step}::DOUBLE, 9)) * ${step}::DOUBLE`;
    points.replace(channel, step < 1 ? `round(${start}, ${-Math.floor(Math.log10(step))})` : start);
    dimension.step = step;
  } else {
    const step = timeStep(Math.max(rough / 1000, dimension.scale === 'date' ? DAY : 1));
    const [width, since] = [step * 1000, `(${channel} - ${FIRST_MONDAY * 1000})`];
    points.replace(channel, `${channel} - (${since} % ${width} + ${width}) % ${width}`);
    dimension.step = step;
  }
}

export function binWidthOf({ scale, step = 0 }: Dimension): string {
  if (scale === 'number') return String(step);
  const units = Object.entries({ day: DAY, hour: HOUR, minute: MINUTE, second: SECOND });
  const [unit, length] = units.find(([, each]) => step >= each) ?? ['millisecond', 1];
  return counted(step / length, unit);
}

function roundStep(least: number): number {
  const power = Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((digit) => Number(`${digit}e${power}`)).find((step) => step >= least) ?? least;
}

function timeStep(least: number): number {
  if (least < SECOND) return roundStep(least);
  return CLOCK_STEPS.find((step) => step >= least) ?? roundStep(least / DAY) * DAY;
}
