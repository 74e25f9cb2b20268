export const SKIP_HINT = 'To go on without such rows, set options.bad_rows to "skip".';

const LINES_SHOWN = 10;

/** The rows that `bad_rows: "skip"` left out. They can be millions, so only the first few are named. */
export class SkippedRows {
  private count = 0;
  private readonly lines: number[] = [];

  add(line: number): void {
    if (this.count++ < LINES_SHOWN) this.lines.push(line);
  }

  warnings(): string[] {
    const more = this.count > this.lines.length ? ' and others' : '';
    return this.count === 0 ? [] : [`Bad rows skipped: ${this.count} (line ${this.lines.join(', ')}${more}).`];
  }
}
