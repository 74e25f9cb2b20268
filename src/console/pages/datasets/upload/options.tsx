import type { JSX } from 'preact';
import { SelectField, TextField } from '../../../components/controls.tsx';

/** Each field's text, by the name of its option. An empty one leaves the choice to the importer. */
export type ImportFields = Record<string, string>;

interface Option {
  label: string;
  choices?: Record<string, string>;
  example?: string;
  read?(text: string): unknown;
}

const list = (text: string): string[] => text.split(',').map((item) => item.trim());
const characterOrNone = (text: string): string => (text === 'none' ? '' : text);

/** The labels end in the names that the importer's errors and warnings use. */
const OPTIONS: Record<string, Option> = {
  date_order: {
    label: 'Dates',
    choices: { dmy: 'Day, month, year', mdy: 'Month, day, year', ymd: 'Year, month, day' },
  },
  decimal_separator: { label: 'Decimals', choices: { '.': 'Point: 1.5', ',': 'Comma: 1,5' } },
  header: { label: 'First row', choices: { true: 'Column names', false: 'Data' }, read: (text) => text === 'true' },
  bad_rows: {
    label: 'Broken rows',
    choices: { error: 'Stop the import', skip: 'Leave them out', pad: 'Fill short ones' },
  },
  totals: { label: 'Totals', choices: { skip: 'Leave them out', keep: 'Keep them' } },
  again: { label: 'Same file', choices: { true: 'Append it again' }, read: () => true },
  delimiter: { label: 'Separator', example: '; or \\t', read: (text) => text.replace('\\t', '\t') },
  quote: { label: 'Quote', example: '" or none', read: characterOrNone },
  escape: { label: 'Escape', example: '\\ or none', read: characterOrNone },
  encoding: { label: 'Text', example: 'windows-1252' },
  skip_lines: { label: 'Lines above', example: '0' },
  header_rows: { label: 'Rows of names', example: '2' },
  skip_footer: { label: 'Rows below', example: '0' },
  first_year: { label: 'Two-digit years from', example: '1930' },
  sheet: { label: 'Workbook', example: 'A name or a number' },
  path: { label: 'In JSON or a zip', example: 'data.orders' },
  rename: { label: 'Headers', example: 'Amt=amount', read: (text) => readPairs(text, 'header=column') },
  null_values: { label: 'No value', example: 'NA, -', read: list },
};

/** A comma inside brackets belongs to a type, as in `decimal(10,2)`. */
function readPairs(text: string, form: string): Record<string, string> {
  const pairs = text.split(/,(?![^(]*\))/).filter((pair) => pair.trim());
  return Object.fromEntries(
    pairs.map((pair) => {
      const [, key, value] = /^\s*(.+?)\s*=\s*([^=]+?)\s*$/.exec(pair) ?? [];
      if (!key || !value) throw new Error(`Write each as ${form}, not "${pair.trim()}".`);
      return [key, value];
    }),
  );
}

/** The `options` that some fields stand for. */
export function readOptions(fields: ImportFields): object {
  const given = Object.entries(fields).filter(([, text]) => text !== '');
  return Object.fromEntries(given.map(([name, text]) => [name, OPTIONS[name]?.read?.(text) ?? text]));
}

/** The arguments of `remember_dataset` that the fields stand for. */
export function importArguments({ types, key, ...fields }: ImportFields): object {
  return {
    options: readOptions(fields),
    types: types ? readPairs(types, 'column=type') : undefined,
    key: key ? list(key) : undefined,
  };
}

interface FieldsProps {
  fields: ImportFields;
  onChange(fields: ImportFields): void;
}

function bind({ fields, onChange }: FieldsProps, name: string): { value: string; onChange(text: string): void } {
  return { value: fields[name] ?? '', onChange: (text) => onChange({ ...fields, [name]: text }) };
}

export function OptionFields({ names, ...props }: FieldsProps & { names: string[] }): JSX.Element {
  const wanted = Object.entries(OPTIONS).filter(([name]) => names.includes(name));
  return (
    <>
      {wanted.map(([name, { label, choices, example }]) =>
        choices ? (
          <SelectField
            key={name}
            label={`${label} (${name})`}
            options={[['', 'Automatic'], ...Object.entries(choices)]}
            {...bind(props, name)}
          />
        ) : (
          <TextField key={name} label={`${label} (${name})`} placeholder={example} {...bind(props, name)} />
        ),
      )}
    </>
  );
}

export function ImportOptions(props: FieldsProps): JSX.Element {
  return (
    <div class="import-options">
      <OptionFields names={Object.keys(OPTIONS)} {...props} />
      <TextField label="Columns (types)" placeholder="zip=varchar, price=decimal(10,2)" {...bind(props, 'types')} />
    </div>
  );
}
