import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Preview } from '../../api/datasets.ts';
import { Chart } from '../../components/chart/chart.tsx';
import { SelectField } from '../../components/controls.tsx';
import { Card } from '../../components/layout.tsx';
import { Empty } from '../../components/states.tsx';
import { formatValue, isNumericType } from '../../format.ts';

const EVERY_NUMBER = 'all';

export function ResultChart({ preview: { columns, column_types: types, rows } }: { preview: Preview }): JSX.Element {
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
        label={`A ${kind} chart of ${plotted.map(({ name }) => name).join(', ')} by ${columns[Number(labelsId)]}`}
        labels={rows.map((row) => formatValue(row[Number(labelsId)]))}
        series={plotted.map(({ name, at }) => ({ name, values: rows.map((row) => row[at]) }))}
      />
    </Card>
  );
}
