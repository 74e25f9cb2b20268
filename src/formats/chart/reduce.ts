/** Brings a whole result down to what a chart can show. */
import type { DuckDBValue } from '@duckdb/node-api';
import { type ChartKind, type Figure, MOST_COLOURS } from '../../charts/figure.ts';
import { areBarsStacked } from '../../charts/marks.ts';
import { CisternError } from '../../common/errors.ts';
import { listNames, shorten } from '../../common/text.ts';
import type { Relation } from '../../relations/relation.ts';
import type { Session } from '../../relations/session.ts';
import {
  type ChartChoice,
  type ChartColumn,
  type ChartRequest,
  chooseColumns,
  isPeriod,
  kindFor,
  totalsOf,
} from './choose.ts';
import { bin, binWidthOf, categorize, ORDERS } from './group.ts';
import { dateIn, periodOrderOf } from './periods.ts';
import { type Channel, counted, Points } from './points.ts';
import { thinLines, thinScatter } from './thin.ts';

const MOST_CATEGORIES = 40;
const MOST_LINES = 50;
const MOST_LABELS_ON_A_LINE = 1000;
const MOST_BINS = 50;
const MOST_CELLS_ALONG = 60;
const WEIGHT = 'sum(abs(y::DOUBLE))';
const SUMMED = 'summed as "Other"';
const GREY = 'grey, as "Other"';

export interface ReducedChart {
  chosen: { kind: ChartKind; x: string; y: string | null; series: string | null };
  figure: Figure;
  rowCount: number;
}

type Drawn = { rows: DuckDBValue[][]; weights?: number[] };

export function reduceToFigure(session: Session, relation: Relation, request: ChartRequest): Promise<ReducedChart> {
  const first = chooseColumns(relation.columns, request);
  const totals = totalsOf(relation.columns, request).slice(0, MOST_CATEGORIES);
  return Points.of(session, relation.from, first, totals, async (points) => {
    points.notes.push(...(request.cautions ?? []));
    const [rowCount = 0] = await points.measure('count(*)');
    if (rowCount === 1 && totals.length > 0) return barsOfTotals(points, totals, relation, request);
    const choice = await reconsider(points, first, request, rowCount);
    const { kind } = choice;
    await dropUnplaced(points, choice);
    const { rows, weights } = await (kind === 'heatmap' ? heatCells : shapes)(points, choice, request);
    if (rowCount === 0) points.notes.push('The query gave no rows.');
    const used = [choice.x, choice.y, choice.series].map((column) => column?.name);
    const unused = relation.columns.map(({ name }) => name).filter((name) => !used.includes(name));
    if (unused.length > 0 && !(request.x && (request.y || kind === 'histogram'))) {
      points.notes.push(`Not drawn: ${listNames(unused, 5)}.`);
    }

    const { x, y, s } = points.dimensions;
    const dimensions: Figure['dimensions'] = choice.series || kind === 'heatmap' ? [x, y, s] : [x, y];
    const channels = (['x', 'y', 's'] as const).slice(0, dimensions.length);
    const plain = choice.y?.name === choice.x.name ? y.name : `${y.name} by ${x.name}`;
    const natural = kind === 'heatmap' ? `${s.name} by ${x.name} and ${y.name}` : plain;
    const figure: Figure = {
      kind,
      title: request.title ?? shorten(natural, 200),
      dimensions,
      rows: rows.map((row) => channels.map((channel, at) => points.cell(channel, row[at]))),
      weights,
      notes: points.notes,
    };
    const chosen = { kind, x: choice.x.name, y: choice.y?.name ?? null, series: choice.series?.name ?? null };
    return { chosen, figure, rowCount };
  });
}

/** What only the values show: a single number, text that is all dates, and a column that names each row and so makes no series. */
async function reconsider(
  points: Points,
  first: ChartChoice,
  request: ChartRequest,
  rowCount: number,
): Promise<ChartChoice> {
  const choice = { ...first };
  const isLoneNumber = rowCount === 1 && choice.x.scale === 'number' && !choice.y && !choice.series;
  if (isLoneNumber && (request.kind ?? 'bar') === 'bar') return asOneBar(points, choice);
  if ((choice.x.scale === 'category' || isPeriod(choice.x)) && choice.kind !== 'heatmap') {
    const date = dateIn('x', isPeriod(choice.x));
    if (await points.isKnownForAll(date)) {
      points.replace('x', `epoch_us(${date})`);
      points.dimensions.x.scale = 'date';
      choice.x = { ...choice.x, scale: 'date' };
      if (choice.y) choice.kind = request.kind ?? kindFor(choice.x, choice.y);
    }
  }
  if (choice.series && request.series === undefined && choice.kind !== 'heatmap') {
    const namesEachRow = async (channel: Channel): Promise<boolean> =>
      (await points.measure(`count(DISTINCT ${channel})`))[0] === rowCount;
    if ((await namesEachRow('s')) && (choice.kind === 'scatter' || (await namesEachRow('x')))) {
      choice.series = undefined;
      points.replace('s', '1');
    }
  }
  return choice;
}

/** A single number has no distribution. It is the height of a bar, and its label. */
function asOneBar(points: Points, { x }: ChartChoice): ChartChoice {
  points.replace('y', 'x');
  points.replace('x', 'CAST(x AS VARCHAR)');
  points.dimensions.y = { ...points.dimensions.x };
  points.dimensions.x.scale = 'category';
  return { kind: 'bar', x: { ...x, scale: 'category' }, y: x };
}

/** One row of several numbers compares them, so each column is a bar. */
async function barsOfTotals(
  points: Points,
  totals: ChartColumn[],
  { columns }: Relation,
  { title }: ChartRequest,
): Promise<ReducedChart> {
  const labels = totals.map(({ name }) => name);
  const values = await points.totals();
  const missing = labels.filter((_, at) => values[at] === null);
  const unused = columns.map(({ name }) => name).filter((name) => !labels.includes(name));
  const { notes } = points;
  notes.push('The result is one row, so each column is a bar.');
  if (missing.length > 0) notes.push(`Left out as null, NaN or infinite: ${listNames(missing, 5)}.`);
  if (unused.length > 0) notes.push(`Not drawn: ${listNames(unused, 5)}.`);
  const figure: Figure = {
    kind: 'bar',
    title: title ?? shorten(labels.join(', '), 200),
    dimensions: [
      { name: 'column', scale: 'category', labels },
      { name: 'value', scale: 'number' },
    ],
    rows: values.flatMap((value, at) => (value === null ? [] : [[at, value]])),
    notes,
  };
  return { chosen: { kind: 'bar', x: 'column', y: 'value', series: null }, figure, rowCount: 1 };
}

async function dropUnplaced(points: Points, { kind, series }: ChartChoice): Promise<void> {
  const hasGaps = kind === 'line' || (kind === 'area' && !series);
  for (const channel of kind === 'heatmap' ? (['x', 'y', 's'] as const) : (['x', 'y'] as const)) {
    const { scale } = points.dimensions[channel];
    if (scale === 'category') continue;
    const [missing = 0] = await points.measure(`count(*) - count(${channel})`);
    if (missing === 0) continue;
    const why = scale === 'number' ? 'null, NaN or infinite' : 'null or off the calendar';
    const isGap = channel === 'y' && hasGaps;
    points.notes.push(
      `Left ${isGap ? 'as gaps' : 'out'}: ${counted(missing, 'row')} whose ${points.nameOf(channel)} is ${why}.`,
    );
    if (!isGap) points.from = `(FROM ${points.from} WHERE ${channel} IS NOT NULL)`;
  }
}

async function shapes(points: Points, choice: ChartChoice, request: ChartRequest): Promise<Drawn> {
  const { kind, series } = choice;
  if (kind === 'histogram') await bin(points, 'x', MOST_BINS);
  else await placeCategories(points, choice, request);
  const [count = 0] = await points.measure('count(*)');
  const eachSummed = `(SELECT min(n) AS n, x, sum(y) AS y, s FROM ${points.from} GROUP BY x, s)`;
  if (kind === 'scatter') {
    if (series)
      await categorize(points, 's', {
        most: MOST_COLOURS,
        weight: 'count(*)',
        order: ORDERS.colours,
        fate: GREY,
      });
    return thinScatter(points, count);
  }

  // Without sums, a million points need not be grouped.
  const distinct = await countPlaces(points, count);
  if (distinct < count) {
    const shared = series ? `${points.nameOf('x')} and ${points.nameOf('s')}` : points.nameOf('x');
    if (choice.y) points.notes.push(`${points.nameOf('y')} is summed over the rows that share a value of ${shared}.`);
    points.from = eachSummed;
  }
  if (kind === 'histogram' && count > 0)
    points.notes.push(`The rows are counted in bins of width ${binWidthOf(points.dimensions.x)}.`);
  else if (!choice.y && count > 0) points.notes.push('With no column of amounts, the rows are counted.');
  if (!series) return { rows: await thinLines(points, points.from, distinct, false) };

  return { rows: await (kind === 'line' ? severalLines(points) : severalSolids(points, choice, distinct)) };
}

async function severalLines(points: Points): Promise<DuckDBValue[][]> {
  const weight = 'max(abs(y::DOUBLE))';
  await categorize(points, 's', { most: MOST_LINES, weight, order: ORDERS.colours, fate: { lowest: 'y' } });
  if ((points.dimensions.s.labels?.length ?? 0) > MOST_COLOURS + 1) {
    points.notes.push(`The ${MOST_COLOURS} series that reach furthest have colours. The rest are ${GREY}.`);
  }
  const [count = 0] = await points.measure('count(*)');
  return thinLines(points, points.from, count, false);
}

/** Bars may be averages or shares, which do not add up. Areas and counts are meant to. */
async function severalSolids(points: Points, { kind, y }: ChartChoice, count: number): Promise<DuckDBValue[][]> {
  const [places = 0] = await points.measure('count(DISTINCT x)');
  const sharing = kind === 'bar' && y ? { lowest: 'y' as const } : SUMMED;
  const fate = places === count ? GREY : sharing;
  const hasOthers = await categorize(points, 's', { most: MOST_COLOURS, weight: WEIGHT, order: ORDERS.colours, fate });
  if (hasOthers && fate === SUMMED) await splitOthersBySign(points);
  const summed = `(SELECT x, sum(y) AS y, s FROM ${points.from} GROUP BY x, s)`;
  const [marks = 0, placesLeft = 0] = await points.measure('count(*), count(DISTINCT x)', summed);
  if (kind === 'area') points.notes.push('The series are stacked, and one without a value counts as zero there.');
  if (kind === 'bar' && marks > placesLeft && areBarsStacked(placesLeft, points.dimensions.s.labels?.length ?? 1))
    points.notes.push('The bars are too many to stand side by side, so they are stacked. Lines would keep them apart.');
  return thinLines(points, summed, marks, true);
}

/** In one sum, a gain and a loss would hide each other. */
async function splitOthersBySign(points: Points): Promise<void> {
  const labels = points.dimensions.s.labels ?? [];
  const other = labels.length - 1;
  const [gains, losses] = await points.measure(
    'count(*) FILTER (y > 0), count(*) FILTER (y < 0)',
    `(FROM ${points.from} WHERE s = ${other})`,
  );
  if (!gains || !losses) return;
  points.replace('s', `CASE WHEN s = ${other} AND y < 0 THEN s + 1 ELSE s END`);
  labels.splice(other, 1, `${labels[other]}, above zero`, `${labels[other]}, below zero`);
  points.notes.push('"Other" has one sum above zero and one below, so that they do not cancel.');
}

/** Rows whose x only rises share no place, which is far quicker to see. */
async function countPlaces(points: Points, count: number): Promise<number> {
  const steps = `(SELECT x <= lag(x) OVER () AS falls FROM ${points.from})`;
  const [falls] = await points.measure('count(*)', `(FROM ${steps} WHERE falls LIMIT 1)`);
  if (falls === 0) return count;
  const [places = 0] = await points.measure('count(*)', `(SELECT DISTINCT x, s FROM ${points.from})`);
  return places;
}

/** Text keeps the order of the rows. A few numbers under bars are labels too, such as ids, unless they count time. */
async function placeCategories(points: Points, { kind, x }: ChartChoice, request: ChartRequest): Promise<void> {
  const isText = x.scale === 'category';
  if (!isText && !(kind === 'bar' && !isPeriod(x) && (await areFewNumbers(points, 'x')))) return;
  const isJoined = kind === 'line' || kind === 'area';
  const most = isJoined ? MOST_LABELS_ON_A_LINE : MOST_CATEGORIES;
  const fate = kind === 'scatter' ? 'placed at "Other"' : { lowest: 'y' as const };
  const order = await orderOf(points, 'x', request);
  if (isJoined && order === ORDERS.rows && !request.isOrdered)
    points.notes.push(
      `${points.nameOf('x')} is text, and is joined in the order of the rows, which the query does not sort.`,
    );
  const hasOthers = await categorize(points, 'x', { most, weight: WEIGHT, order, fate });
  if (hasOthers && isJoined) {
    const message = `${points.nameOf('x')} is text with more than ${most} values, which is too many for a line.`;
    throw new CisternError('invalid_argument', message, 'Cast it to a number or a time, or ask for bars.');
  }
}

/** The query's own order stands. Without one, names of periods follow time. */
async function orderOf(points: Points, channel: Channel, { isOrdered }: ChartRequest): Promise<string> {
  if (points.dimensions[channel].scale !== 'category') return ORDERS.values;
  return !isOrdered && (await points.isKnownForAll(periodOrderOf(channel))) ? periodOrderOf('v') : ORDERS.rows;
}

async function areFewNumbers(points: Points, channel: Channel): Promise<boolean> {
  if (points.dimensions[channel].scale !== 'number') return false;
  const [rough = 0] = await points.measure(`approx_count_distinct(${channel})`);
  if (rough > 4 * MOST_CATEGORIES) return false;
  const [exact = 0] = await points.measure(`count(DISTINCT ${channel})`);
  return exact <= MOST_CATEGORIES;
}

/** A bin of amounts has their mean. Their sum would grow with its width, and fall where the last bin is not full. */
async function heatCells(points: Points, choice: ChartChoice, request: ChartRequest): Promise<Drawn> {
  const binned: Channel[] = [];
  for (const channel of ['x', 'y'] as const) {
    const [column, { scale }] = [choice[channel], points.dimensions[channel]];
    if (scale === 'category' || (column && !isPeriod(column) && (await areFewNumbers(points, channel)))) {
      const ranking = { most: MOST_CATEGORIES, weight: 'sum(abs(s::DOUBLE))', fate: { lowest: 's' as const } };
      await categorize(points, channel, { ...ranking, order: await orderOf(points, channel, request) });
    } else {
      binned.push(channel);
    }
  }
  const [count = 0] = await points.measure('count(*)');
  points.from = `(SELECT x, y, sum(s) AS s FROM ${points.from} GROUP BY x, y)`;
  const [places = 0] = await points.measure('count(*)');
  for (const channel of binned) await bin(points, channel, MOST_CELLS_ALONG);
  const value = choice.series ? 'CASE WHEN count(*) > 1 THEN avg(s) END' : 'NULL';
  const cells = await points.rows(`SELECT x, y, ${value}, sum(s) FROM ${points.from} GROUP BY x, y ORDER BY x, y`);

  const name = points.nameOf('s');
  if (places < count) {
    const shared = `the rows that share a value of ${points.nameOf('x')} and ${points.nameOf('y')}`;
    points.notes.push(choice.series ? `${name} is summed over ${shared}.` : `Each cell counts ${shared}.`);
  }
  if (cells.length < places) {
    const widths = binned.map((channel) => binWidthOf(points.dimensions[channel])).join(' by ');
    const what = choice.series ? `has the mean of ${name}` : 'counts its rows, and those at the edges may be part full';
    points.notes.push(`${counted(count, 'row')} are binned into cells of ${widths}. Each ${what}.`);
    if (choice.series) points.dimensions.s.name = `mean ${points.dimensions.s.name}`;
  }
  return { rows: cells.map(([x = null, y = null, mean, sum = null]) => [x, y, mean ?? sum]) };
}
