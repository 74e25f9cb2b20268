import type { ComponentChildren, JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { CallOptions } from '../api/tools.ts';
import { useAction } from '../hooks/use-action.ts';
import { Form } from './controls.tsx';
import { Dialog } from './dialog.tsx';
import { ActionStatus } from './states.tsx';

interface ConfirmProps<Value> {
  title: string;
  verb: string;
  work(options: CallOptions): Promise<Value>;
  /** Not told if the dialog has closed by then, though the work goes on. */
  onDone(value: Value): void;
  onClose(): void;
  children: ComponentChildren;
}

/** A dialog that does one piece of work, and stays open to show its progress or its error. */
export function Confirm<Value>({ title, verb, work, onDone, onClose, children }: ConfirmProps<Value>): JSX.Element {
  const action = useAction<Value>();
  useEffect(() => {
    if (action.value !== undefined) onDone(action.value);
  }, [action.value]);
  return (
    <Dialog title={title} onClose={onClose}>
      <Form onSubmit={() => action.run(work)}>
        {children}
        <ActionStatus action={action} label="Working…" />
        <div class="row">
          <button type="submit" class="primary" disabled={action.busy}>
            {verb}
          </button>
        </div>
      </Form>
    </Dialog>
  );
}
