import type { JSX } from 'preact';
import type { CallOptions } from '../../api/tools.ts';
import { ActionStatus } from '../../components/states.tsx';
import { useAction } from '../../hooks/use-action.ts';
import { isShortened } from '../datasets/edit/literals.ts';

/** `readAll` is given for a text that its reply has cut. */
export function LongText({
  text,
  readAll,
}: {
  text: string;
  readAll?(options: CallOptions): Promise<string>;
}): JSX.Element {
  const whole = useAction<string>();
  return (
    <>
      <p>{whole.value ?? text}</p>
      {isShortened(whole.value) && (
        <small class="soft">The text stops here. An export of its table has all of it.</small>
      )}
      <ActionStatus action={whole} label="Reading…" />
      {readAll && whole.value === undefined && !whole.busy && (
        <div class="row">
          <button type="button" onClick={() => whole.run(readAll)}>
            Read the rest
          </button>
        </div>
      )}
    </>
  );
}
