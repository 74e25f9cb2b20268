import { SingleBar } from 'cli-progress';
import { harmlessLine } from './harmless.ts';

const UNITS = ['B', 'kB', 'MB', 'GB', 'TB'];

export function formatBytes(bytes: number): string {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${(bytes / 1000 ** power).toFixed(power === 0 ? 0 : 1)} ${UNITS[power]}`;
}

/** Counts bytes on stderr: in place on a terminal, and as a line every few seconds in a log. */
export class ProgressBar {
  readonly #bar = new SingleBar({
    format: '{bar} {percentage}% {value} of {total} {label}',
    formatValue: (value, _, kind) => (kind === 'percentage' ? String(value).padStart(3) : formatBytes(value)),
    barCompleteChar: '█',
    barIncompleteChar: '░',
    barsize: 24,
    noTTYOutput: true,
    notTTYSchedule: 5000,
    linewrap: true,
  });

  start(totalBytes: number, label = ''): void {
    this.#bar.start(totalBytes, 0, { label: harmlessLine(label) });
  }

  advance(bytes: number, label?: string): void {
    this.#bar.increment(bytes, label === undefined ? {} : { label: harmlessLine(label) });
  }

  /** For a transfer that may go back and start again. */
  moveTo(bytes: number): void {
    this.#bar.update(bytes);
  }

  stop(): void {
    this.#bar.stop();
  }
}
