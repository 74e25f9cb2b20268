import type { DuckDBValue } from '@duckdb/node-api';
import { type Dimension, type FigureCell, timeText } from '../../charts/figure.ts';
import { shortenApart } from '../../charts/labels.ts';
import { shorten } from '../../common/text.ts';
import type { Session } from '../../relations/session.ts';
import type { ChartChoice, ChartColumn } from './choose.ts';

/** No dataset can have this name. */
const TABLE = '"#chart"';
const LONGEST_LABEL = 200;
/** The years 1 to 9999. */
const MICROSECONDS = 'BETWEEN -62135596800000000 AND 253402300799999999';

export type Channel = 'x' | 'y' | 's';

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * A result on its way to a figure: `x`, `y`, the series `s`, and `n`, a row's place. Times are microseconds, and what
 * has no place on an axis is null. Each step narrows `from`, and notes what a reader could not otherwise tell.
 */
export class Points {
  from = `(SELECT rowid AS n, x, y, s FROM ${TABLE})`;
  readonly notes: string[] = [];
  readonly dimensions: Record<Channel, Dimension>;
  readonly #session: Session;

  /** The query runs once, into a table that lasts until `use` ends. Of `totals`, it keeps the first row. */
  static async of<Result>(
    session: Session,
    from: string,
    choice: ChartChoice,
    totals: ChartColumn[],
    use: (points: Points) => Promise<Result>,
  ): Promise<Result> {
    const [x, y, s] = [choice.x, choice.y, choice.series].map((column) => (column ? valueSql(column) : '1'));
    const texts = totals.map((column) => `CAST(${valueSql(column)} AS VARCHAR)`).join(', ');
    const first = totals.length > 0 ? `, CASE WHEN row_number() OVER () = 1 THEN [${texts}] END AS totals` : '';
    await session.run(
      `CREATE OR REPLACE TEMP TABLE ${TABLE} AS SELECT ${x} AS x, ${y} AS y, ${s} AS s${first} FROM ${from}`,
    );
    try {
      return await use(new Points(session, choice));
    } finally {
      const drop = (): Promise<void> => session.run(`DROP TABLE IF EXISTS ${TABLE}`);
      // A cancel interrupts every few milliseconds, and may hit this too.
      await drop().catch(drop);
    }
  }

  private constructor(session: Session, { x, y, series }: ChartChoice) {
    const dimensionOf = (column: ChartColumn | undefined): Dimension =>
      column ? { name: shorten(column.name, LONGEST_LABEL), scale: column.scale } : { name: 'rows', scale: 'number' };
    this.#session = session;
    this.dimensions = { x: dimensionOf(x), y: dimensionOf(y), s: dimensionOf(series) };
  }

  rows(sql: string): Promise<DuckDBValue[][]> {
    return this.#session.rows(sql);
  }

  /** The first row's totals, as exact text. */
  async totals(): Promise<(string | null)[]> {
    const rows = await this.rows(`SELECT unnest(totals) FROM ${TABLE}`);
    return rows.map(([text]) => (text === null ? null : String(text).replace(/\.0$/, '')));
  }

  /** Aggregates over all the points. */
  async measure(aggregates: string, from = this.from): Promise<number[]> {
    const [row = []] = await this.rows(`SELECT ${aggregates} FROM ${from}`);
    return row.map((value) => Number(String(value ?? 0)));
  }

  /** Whether there is an x, and `sql` has a value wherever there is. */
  async isKnownForAll(sql: string): Promise<boolean> {
    const hasAny = (where: string): string => `EXISTS (FROM ${this.from} WHERE x IS NOT NULL AND ${where})`;
    const [[isKnown] = []] = await this.rows(`SELECT ${hasAny('true')} AND NOT ${hasAny(`${sql} IS NULL`)}`);
    return Boolean(isKnown);
  }

  replace(channel: Channel, sql: string): void {
    this.from = `(SELECT * REPLACE (${sql} AS ${channel}) FROM ${this.from})`;
  }

  nameOf(channel: Channel): string {
    return `"${shorten(this.dimensions[channel].name, 40)}"`;
  }

  cell(channel: Channel, value: DuckDBValue | undefined): FigureCell {
    const { scale } = this.dimensions[channel];
    if (value === null || value === undefined) return null;
    if (scale === 'category') return Number(value);
    return scale === 'number' ? String(value) : timeText(scale, BigInt(String(value)));
  }

  labels(channel: Channel, values: (DuckDBValue | undefined)[]): string[] {
    const isText = this.dimensions[channel].scale === 'category';
    const whole = values.map((value) => {
      if (value === null || value === '') return value === null ? '(null)' : '(empty)';
      return String(isText ? value : this.cell(channel, value));
    });
    return shortenApart(whole, LONGEST_LABEL, () => 1);
  }
}

function valueSql({ sql, scale, type }: ChartColumn): string {
  if (scale === 'category') return `CAST(${sql} AS VARCHAR)`;
  if (scale === 'time') return `epoch_us(${sql})`;
  if (scale !== 'number') return `CASE WHEN TRY(epoch_us(${sql})) ${MICROSECONDS} THEN epoch_us(${sql}) END`;
  if (type.kind !== 'real' && type.kind !== 'double') return sql;
  // As a double, the real 0.1 would gain digits.
  const value = type.kind === 'real' ? `CAST(CAST(${sql} AS VARCHAR) AS DOUBLE)` : sql;
  return `CASE WHEN isfinite(${sql}) THEN ${value} END`;
}
