import { median, p99 } from './samples.mjs';

export const HEADER = `| Work | Median | p99 | Bare | F | Measured | Target | Met |\n${'|---'.repeat(8)}|`;

/**
 * The target is `times` the bare median plus `floors` times F. The measured figure is put in the same terms: it is what
 * `times` would have to be, or else `floors`.
 */
export function formatRow({ work, cistern, bare, empty, times, floors = 0, unit = 'ms', figure = median }) {
  const floor = floors ? median(empty) : 0;
  const amount = (value) => `${value.toLocaleString('en', { maximumSignificantDigits: 3 })} ${unit}`;
  const measured = times ? (figure(cistern) - floors * floor) / figure(bare) : figure(cistern) / floor;
  const terms = (factor) => (times ? `${factor} ×${floors ? ` + ${floors} F` : ''}` : `${factor} F`);
  const cells = [
    work,
    amount(median(cistern)),
    cistern.length > 1 ? amount(p99(cistern)) : '',
    bare ? amount(figure(bare)) : '',
    floors ? amount(floor) : '',
    terms(measured.toFixed(times ? 2 : 1)),
    terms(times ?? floors),
    measured <= (times ?? floors) ? 'yes' : 'no',
  ];
  return `| ${cells.join(' | ')} |`;
}
