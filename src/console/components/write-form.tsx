import type { ComponentChildren, JSX } from 'preact';
import type { Write } from '../hooks/use-write.ts';
import { Form } from './controls.tsx';
import { ActionStatus } from './states.tsx';

interface WriteFormProps {
  write: Write<unknown>;
  verb: string;
  /** Shown while it runs. */
  doing?: string;
  /** False while there is nothing to send. */
  ready?: boolean;
  onSubmit(): void;
  /** Buttons that mend its error. */
  remedies?: ComponentChildren;
  children: ComponentChildren;
}

/** The fields of a write, its progress or error, and its button. Fields cannot change under a write that is in doubt. */
export function WriteForm(props: WriteFormProps): JSX.Element {
  const { write, verb, doing = 'Working…', ready = true } = props;
  const submit = (): void => {
    if (write.inDoubt) void write.retry();
    else if (ready && !write.busy) props.onSubmit();
  };
  return (
    <Form onSubmit={submit}>
      <fieldset class="stack" disabled={write.inDoubt}>
        {props.children}
      </fieldset>
      <div class="stack submit">
        <ActionStatus action={write} label={doing}>
          {props.remedies}
        </ActionStatus>
        <div class="row">
          <button type="submit" class="primary" disabled={write.busy || !ready}>
            {verb}
          </button>
        </div>
      </div>
    </Form>
  );
}
