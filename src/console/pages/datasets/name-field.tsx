import type { JSX } from 'preact';
import { TextField } from '../../components/controls.tsx';
import { legalName } from './name.ts';

/** Takes any words, and shows the name that they make. */
export function NameField(props: { label: string; value: string; onChange(typed: string): void }): JSX.Element {
  const name = legalName(props.value);
  return (
    <div class="name-field">
      <TextField required {...props} />
      {name !== props.value.trim() && (
        <small class="soft">
          It will be named <strong>{name}</strong>.
        </small>
      )}
    </div>
  );
}
