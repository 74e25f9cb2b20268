/** Scales, axes and legends. Users' text is only ever a signal's value, so Vega never reads it as code or as a field. */
import type { Axis, Legend, Scale, Signal } from 'vega';
import { ticksOf } from './axis.ts';
import { type Dimension, MOST_COLOURS } from './figure.ts';
import { shortenApart } from './labels.ts';

/** Okabe and Ito's colours, which stay apart under each kind of colour blindness. The seventh is the ink. */
const PALETTE = ['#0072b2', '#e69f00', '#009e73', '#cc79a7', '#56b4e9', '#d55e00'];
const GREY = '#a6adb3';

export const CHARACTER_PIXELS = 7;

export interface Guide {
  signals: Signal[];
  scales: Scale[];
  axes?: Axis[];
  legends?: Legend[];
}

interface Placement {
  name: 'x' | 'y';
  dimension: Dimension;
  /** Of all that is drawn along it. */
  places: number[];
  /** The middle of each mark. */
  middles: number[];
  upright: boolean;
  /** Roughly how long it is, and how wide the whole chart is. */
  pixels: number;
  width: number;
  /** The marks reach the ends of the axis, and need no margin. */
  filled: boolean;
  titled: boolean;
}

/** Line breaks and control characters would be drawn as boxes. */
export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, ' ');
}

/** About how wide a character is drawn. */
function pixelsOf(character: string): number {
  if (/[MW@…\u2e80-\u{10ffff}]/u.test(character)) return 12;
  if (/[mw%\p{Lu}]/u.test(character)) return 9;
  return /[ .,:;'fijlrt]/.test(character) ? 4 : CHARACTER_PIXELS;
}

function widthOf(label: string): number {
  return [...label].reduce((sum, character) => sum + pixelsOf(character), 0);
}

/** Vega is given no limit of its own, since it would cut off an end, which may be all that differs. */
function fitted(labels: string[], pixels: number): string[] {
  return shortenApart(labels, Math.max(8 * CHARACTER_PIXELS, pixels), pixelsOf);
}

export function axisGuide(placement: Placement): Guide {
  const { name, dimension, places, upright, pixels, filled, titled } = placement;
  const { scale } = dimension;
  const [least, most] = rangeOf(places);
  const title = oneLine(dimension.name) + (scale === 'instant' ? ' (UTC)' : '');
  const guide = (scaling: object, axis: Partial<Axis>, texts: unknown[] = []): Guide => ({
    signals: [
      { name: `${name}Title`, value: title },
      { name: `${name}Texts`, value: texts },
    ],
    scales: [{ name, type: 'linear', range: upright ? 'height' : 'width', zero: false, ...scaling }],
    axes: [
      {
        scale: name,
        orient: upright ? 'left' : 'bottom',
        ...(titled && { title: { signal: `${name}Title` }, titleLimit: pixels }),
        ...(places.length === 0 && { labels: false, ticks: false }),
        ...axis,
      },
    ],
  });
  const labelled = (values: number[]): Partial<Axis> => ({
    values,
    encode: {
      labels: { update: { text: { signal: `${name}Texts[indexof(${JSON.stringify(values)}, datum.value)]` } } },
    },
  });

  if (scale === 'category') {
    const labels = (dimension.labels ?? []).map(oneLine);
    const every = Math.ceil(labels.length / (pixels / (upright ? 11 : 16)));
    const values = labels.flatMap((_, at) => (at % every === 0 ? at : []));
    const look = categoryLook(labels, values.length, placement);
    const texts = fitted(labels, Number(look.labelLimit));
    const scaling = { domain: [-0.5, labels.length - 0.5], reverse: upright };
    return guide(
      scaling,
      { ...labelled(values), ...look, labelLimit: 0, ticks: false, labelPadding: 6 },
      values.map((at) => texts[at]),
    );
  }

  // An axis without length would show nothing.
  const margin = least === most ? Math.max(1, scale === 'number' ? Math.abs(least) / 1000 : 0) : 0;
  const scaling = { domain: [least - margin, most + margin], ...(!filled && { padding: 8 }) };
  if (scale !== 'number') {
    // A lone bar is less than a millisecond wide.
    const [first, last] = most - least < 1 ? [Math.round(least), Math.round(least)] : [least, most];
    const ticks = ticksOf(scale, first, last, Math.max(3, Math.floor(pixels / (upright ? 45 : 90))), placement.middles);
    const texts = Array.from(ticks.values(), (lines) => (upright ? lines.join(' ') : lines));
    return guide(scaling, labelled([...ticks.keys()]), texts);
  }
  const largest = Math.max(Math.abs(least), Math.abs(most));
  const characters = Math.log10(largest + 1) * 1.4 + 6;
  const tickCount = Math.max(2, Math.floor(pixels / (upright ? 50 : Math.max(70, characters * CHARACTER_PIXELS))));
  // The edges of bars at whole numbers are not whole.
  const isWhole = places.every(Number.isInteger) || (name === 'x' && most - least > 1.5);
  return guide(
    { ...scaling, nice: name === 'y' && filled && dimension.step === undefined && tickCount },
    {
      tickCount,
      format: numberFormat(largest),
      labelOverlap: true,
      grid: name === 'y',
      ...(isWhole && { tickMinStep: 1 }),
    },
  );
}

/** Years are numbers too, and take no separator. */
function numberFormat(largest: number): string {
  if (largest >= 1e15 || (largest > 0 && largest < 1e-6)) return '~e';
  return largest < 10_000 ? 'f' : ',f';
}

function categoryLook(labels: string[], shown: number, { upright, pixels, width }: Placement): Partial<Axis> {
  if (upright) return { labelLimit: width * 0.35, maxExtent: width };
  const room = pixels / shown;
  const fits = labels.every((label) => widthOf(label) <= room);
  return fits
    ? { labelLimit: room }
    : { labelAngle: -45, labelAlign: 'right', labelBaseline: 'middle', labelLimit: 110 };
}

export function seriesGuide(series: Dimension | undefined, width: number, ink: string): Guide {
  const all = (series?.labels ?? ['']).map(oneLine);
  const others = all.length - MOST_COLOURS;
  const texts = others > 1 ? [...all.slice(0, MOST_COLOURS), 'Other'] : all;
  const domain = texts.map((_, at) => at);
  const entryPixels = Math.min(width - 40, 300, 36 + Math.max(...texts.map(widthOf)));
  const legend: Legend = {
    fill: 'colour',
    orient: 'bottom',
    direction: 'horizontal',
    columns: Math.max(1, Math.floor((width - 80) / entryPixels)),
    title: { signal: 'colourTitle' },
    titleLimit: width / 2,
    labelLimit: 0,
    encode: { labels: { update: { text: { signal: 'colourTexts[datum.value]' } } } },
  };
  return {
    signals: [
      { name: 'colourTitle', value: oneLine(series?.name ?? '') },
      { name: 'colourTexts', value: fitted(texts, entryPixels - 36) },
    ],
    scales: [{ name: 'colour', type: 'ordinal', domain, range: [...PALETTE, ink, GREY] }],
    legends: series && texts.length > 0 ? [legend] : [],
  };
}

export function heatGuide(name: string, values: number[]): Guide {
  const [least, most] = rangeOf(values);
  const domain = least === most ? [Math.min(0, least), Math.max(1, most)] : [least, most];
  const format = numberFormat(Math.max(Math.abs(least), Math.abs(most)));
  return {
    signals: [{ name: 'colourTitle', value: oneLine(name) }],
    scales: [{ name: 'colour', type: 'linear', domain, zero: false, range: { scheme: 'viridis' } }],
    legends: [{ fill: 'colour', type: 'gradient', title: { signal: 'colourTitle' }, titleLimit: 110, format }],
  };
}

/** A stack has more ends than a call can take arguments. */
function rangeOf(values: number[]): [least: number, most: number] {
  if (values.length === 0) return [0, 1];
  return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}
