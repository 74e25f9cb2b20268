import type { ComponentChildren, JSX } from 'preact';
import { Note } from '../../../components/states.tsx';
import type { EditDialogProps } from './editing.ts';

/** Says that the rows on the page are out of date, and offers to load them again. */
export function Outdated({
  editing,
  onClose,
  children,
}: EditDialogProps & { children: ComponentChildren }): JSX.Element {
  const reload = (): void => {
    onClose();
    editing.onOutdated();
  };
  const again = (
    <button type="button" onClick={reload}>
      Show the latest
    </button>
  );
  return (
    <Note tone="bad" action={again}>
      {children}
    </Note>
  );
}
