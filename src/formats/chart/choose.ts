/** Fills in what a request leaves out, from the columns' names and types. */
import { type ChartKind, type Dimension, ONE_COLUMN } from '../../charts/figure.ts';
import { CisternError } from '../../common/errors.ts';
import { didYouMean, listNames, shorten } from '../../common/text.ts';
import type { RelationColumn } from '../../relations/relation.ts';
import { type ColumnType, typeName } from '../../schema/types.ts';

export interface ChartRequest {
  kind?: ChartKind;
  x?: string;
  y?: string;
  series?: string;
  title?: string;
  /** The query sorts its rows. */
  isOrdered?: boolean;
  /** What a viewer must know of the rows, such as that they are stale. */
  cautions?: string[];
}

export interface ChartColumn extends RelationColumn {
  scale: Dimension['scale'];
}

export interface ChartChoice {
  kind: ChartKind;
  x: ChartColumn;
  /** Without it, rows are counted. */
  y?: ChartColumn;
  series?: ChartColumn;
}

const SCALES: Partial<Record<ColumnType['kind'], Dimension['scale']>> = {
  integer: 'number',
  bigint: 'number',
  real: 'number',
  double: 'number',
  decimal: 'number',
  date: 'date',
  time: 'time',
  timestamp: 'timestamp',
  timestamptz: 'instant',
  varchar: 'category',
  boolean: 'category',
  uuid: 'category',
  unknown: 'category',
};

const isNumber = ({ scale }: ChartColumn): boolean => scale === 'number';
const isCategory = ({ scale }: ChartColumn): boolean => scale === 'category';
const isTime = (column: ChartColumn): boolean => !isNumber(column) && !isCategory(column);
const isAmount = (column: ChartColumn): boolean =>
  isNumber(column) && !isPeriod(column) && !/(^|_)id$/i.test(column.name);

/** A number that counts time. */
export function isPeriod(column: ChartColumn): boolean {
  return isNumber(column) && /^(year|quarter|month|week|day|hour|minute)$/i.test(column.name);
}

function drawableOf(all: RelationColumn[]): ChartColumn[] {
  return all.flatMap((column) => {
    const scale = SCALES[column.type.kind];
    return scale ? { ...column, scale } : [];
  });
}

/** The columns that are each a bar if there is just one row: several amounts, with nothing else to place them by. */
export function totalsOf(all: RelationColumn[], { kind = 'bar', x, y, series }: ChartRequest): ChartColumn[] {
  const columns = drawableOf(all);
  const isOpen = kind === 'bar' && (x ?? y ?? series) === undefined;
  return isOpen && columns.length > 1 && columns.every(isAmount) ? columns : [];
}

export function chooseColumns(all: RelationColumn[], request: ChartRequest): ChartChoice {
  const columns = drawableOf(all);
  let [x, y, series] = [request.x, request.y, request.series].map((name) =>
    name === undefined ? undefined : findColumn(all, columns, name),
  );
  const free = (): ChartColumn[] => columns.filter((column) => ![x, y, series].includes(column));
  const first = (...tests: ((column: ChartColumn) => boolean)[]): ChartColumn | undefined =>
    tests.flatMap((test) => free().filter(test))[0];

  let { kind } = request;
  if (kind === 'histogram' || (!kind && !x && free().length === 0)) {
    // The one column of a histogram may be given as either axis.
    if (!x) [x, y] = [y ?? first(isAmount, isNumber, isTime), undefined];
  } else if (kind === 'heatmap') {
    x ??= first(isTime, isPeriod, isCategory, isNumber);
    y ??= first(isCategory, isPeriod, isTime, isNumber);
    series ??= free().findLast(isAmount);
  } else {
    if (kind === 'scatter') x ??= free().filter(isAmount).length > (y ? 0 : 1) ? first(isAmount) : undefined;
    const joinsNumbers = (kind === 'line' || kind === 'area') && free().filter(isNumber).length > (y ? 0 : 1);
    x ??= first(isTime, isPeriod, joinsNumbers ? isNumber : isCategory, isNumber);
    y ??= free().findLast(isAmount) ?? (kind === 'scatter' || free().length === 1 ? first(isNumber) : undefined);
  }
  if (!x) throw refusal('The result has no column for x.', 'Select a number, a time or some text.');
  kind ??= y && isCategory(y) ? 'heatmap' : kindFor(x, y);
  if (kind !== 'heatmap' && kind !== 'histogram') series ??= first(isCategory);
  if (kind === 'heatmap') series ??= free().findLast(isAmount);
  return checked({ kind, x, y, series });
}

export function kindFor(x: ChartColumn, y: ChartColumn | undefined): ChartKind {
  if (isCategory(x)) return 'bar';
  if (!y) return 'histogram';
  return isTime(x) || isPeriod(x) ? 'line' : 'scatter';
}

function findColumn(all: RelationColumn[], drawable: ChartColumn[], name: string): ChartColumn {
  const isNamed = (column: RelationColumn): boolean => column.name.toLowerCase() === name.toLowerCase();
  const [found, other] = [drawable.find(isNamed), all.find(isNamed)];
  if (found) return found;
  if (other) throw wrongType(other, 'A chart draws numbers, times and text');
  const names = all.map((column) => column.name);
  throw refusal(
    `The result has no column "${shorten(name, 100)}".`,
    `${name.includes(',') ? `${ONE_COLUMN}. ` : didYouMean(name, names)}It has ${listNames(names, 30)}.`,
  );
}

function checked(choice: ChartChoice): ChartChoice {
  const { kind, x, y, series } = choice;
  if (kind === 'histogram' && isCategory(x)) throw wrongType(x, 'The x of a histogram is a number or a time');
  if (kind === 'histogram' && y)
    throw refusal('A histogram counts rows, and takes no y.', 'Leave y out, or ask for bars.');
  if (!y && (kind === 'scatter' || kind === 'heatmap')) {
    throw refusal(`A ${kind} needs a second column, for y.`, 'Select one more, or ask for a histogram or bars.');
  }
  const [role, amount] = kind === 'heatmap' ? ['series', series] : ['y', y];
  if (amount && !isNumber(amount)) throw wrongType(amount, `The ${role} of this kind of chart is a number`);
  return choice;
}

function wrongType({ name, type }: RelationColumn, rule: string): CisternError {
  const message = `${rule}, but ${listNames([name])} is ${shorten(typeName(type), 100)}.`;
  return refusal(message, 'Choose another column, or cast this one in the query.');
}

function refusal(message: string, hint: string): CisternError {
  return new CisternError('invalid_argument', message, hint);
}
