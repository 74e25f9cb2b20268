import type { JSX } from 'preact';
import { SelectField, TextField } from '../../../components/controls.tsx';
import { type ImportFields, OPTIONS } from '../../../import-options.ts';

interface FieldsProps {
  names: string[];
  fields: ImportFields;
  onChange(fields: ImportFields): void;
}

export function OptionFields({ names, fields, onChange }: FieldsProps): JSX.Element {
  const wanted = Object.entries(OPTIONS).filter(([name]) => names.includes(name));
  return (
    <>
      {wanted.map(([name, { label, choices, example }]) => {
        const field = {
          name,
          label,
          value: fields[name] ?? '',
          onChange: (text: string) => onChange({ ...fields, [name]: text }),
        };
        return choices ? (
          <SelectField key={name} options={[['', 'Automatic'], ...Object.entries(choices)]} {...field} />
        ) : (
          <TextField key={name} placeholder={example} {...field} />
        );
      })}
    </>
  );
}
