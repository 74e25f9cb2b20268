import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { Preview } from '../../api/datasets.ts';
import { type AxisKind, positionOf } from '../../components/chart/axis.ts';
import { Chart } from '../../components/chart/chart.tsx';
import { SelectField } from '../../components/controls.tsx';
import { Card } from '../../components/layout.tsx';
import { Empty } from '../../components/states.tsx';
import { formatCount, formatValue, isNumericType } from '../../format.ts';

const EVERY_NUMBER = 'all';

const TIME_AXES: Record<string, AxisKind> = {
  date: 'date',
  time: 'time',
  timestamp: 'timestamp',
  'timestamp with time zone': 'instant',
};

function axisOf(type = ''): AxisKind | undefined {
  return isNumericType(type) ? 'number' : TIME_AXES[type];
}

/** In order, and without the rows that have no place on the axis, such as those of a null date. */
function alongAxis(rows: Preview['rows'], column: number, axis: AxisKind): Preview['rows'] {
  return rows
    .map((row) => ({ row, position: positionOf(axis, formatValue(row[column])) }))
    .filter(({ position }) => Number.isFinite(position))
    .sort((a, b) => a.position - b.position)
    .map(({ row }) => row);
}

/** The choices hold when `preview` becomes another page of the same result. */
export function ResultChart({ preview }: { preview: Preview }): JSX.Element {
  const { columns, column_types: types, rows } = preview;
  // No rows follow the last page, which is still only a part.
  const paged = useRef(false);
  paged.current ||= typeof preview.next_offset === 'number' || preview.result_id !== undefined;
  // Columns go by position, since a result may have two of one name.
  const all = columns.map((name, at) => ({ name, at, id: String(at), type: types[at] ?? '' }));
  const numbers = all.filter(({ type }) => isNumericType(type));
  const natural = all.find((column) => !numbers.includes(column)) ?? all[0];
  const [kind, setKind] = useState<'bar' | 'line'>(/^(date|time)/.test(natural?.type ?? '') ? 'line' : 'bar');
  const [labelsId, setLabelsId] = useState(natural?.id ?? '');
  // One column at first, since a count beside a sum would be too small to see.
  const [valuesId, setValuesId] = useState(numbers.at(-1)?.id ?? EVERY_NUMBER);
  if (numbers.length === 0 || rows.length === 0) {
    return <Empty title="Nothing to draw">A chart needs some rows, and a column of numbers.</Empty>;
  }
  const plotted = numbers.filter(({ id }) =>
    valuesId === EVERY_NUMBER ? id !== labelsId || numbers.length === 1 : id === valuesId,
  );
  const labelsAt = Number(labelsId);
  const axis = kind === 'line' ? axisOf(types[labelsAt]) : undefined;
  const drawn = axis ? alongAxis(rows, labelsAt, axis) : rows;
  const choices = (list: typeof all): [string, string][] => list.map(({ id, name }) => [id, name]);
  return (
    <Card>
      <div class="toolbar">
        <SelectField
          label="Kind"
          value={kind}
          options={[
            ['bar', 'Bars'],
            ['line', 'Lines'],
          ]}
          onChange={setKind}
        />
        <SelectField label="Labels" value={labelsId} options={choices(all)} onChange={setLabelsId} />
        <SelectField
          label="Values"
          value={valuesId}
          options={[[EVERY_NUMBER, 'All numbers'], ...choices(numbers)]}
          onChange={setValuesId}
        />
      </div>
      <Chart
        kind={kind}
        label={`A ${kind} chart of ${plotted.map(({ name }) => name).join(', ')} by ${columns[labelsAt]}`}
        labels={drawn.map((row) => formatValue(row[labelsAt]))}
        axis={axis}
        series={plotted.map(({ name, at }) => ({ name, values: drawn.map((row) => row[at]) }))}
      />
      {drawn.length < rows.length && (
        <p class="soft">
          Left out: {formatCount(rows.length - drawn.length, 'row')} whose {columns[labelsAt]} is null or off the axis.
        </p>
      )}
      {paged.current && (
        <p class="soft">
          This is only one page of a longer result: {formatCount(rows.length, 'row')}. To draw it all, group the rows in
          the query.
        </p>
      )}
    </Card>
  );
}
