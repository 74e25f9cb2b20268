import type { ComponentChildren, JSX } from 'preact';
import { useWrite } from '../hooks/use-write.ts';
import type { Work } from '../task.ts';
import { Dialog } from './dialog.tsx';
import { WriteForm } from './write-form.tsx';

interface ConfirmProps<Value> {
  title: string;
  verb: string;
  work: Work<Value>;
  /** Not told if the dialog has closed by then. The shell shows the outcome instead. */
  onDone(value: Value): void;
  onClose(): void;
  children: ComponentChildren;
}

/** A dialog that does one write, and stays open to show its progress or its error. */
export function Confirm<Value>({ title, verb, work, onDone, onClose, children }: ConfirmProps<Value>): JSX.Element {
  const write = useWrite(title.replace(/\?$/, ''), onDone);
  return (
    <Dialog title={title} onClose={onClose}>
      <WriteForm write={write} verb={verb} onSubmit={() => write.run(work)}>
        {children}
      </WriteForm>
    </Dialog>
  );
}
