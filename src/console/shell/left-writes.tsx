import type { JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { Icon } from '../components/icon.tsx';
import { ActionStatus, Note } from '../components/states.tsx';
import { useTask } from '../hooks/use-action.ts';
import { useStore } from '../hooks/use-store.ts';
import { hasUnsettledWrites, type LeftWrite, leftWrites } from '../hooks/use-write.ts';
import { Outcome } from '../pages/jobs/outcome.tsx';

/** Shows each write that outlived its dialog, on every page, until it is dismissed. */
export function LeftWrites(): JSX.Element {
  const writes = useStore(leftWrites);
  useLayoutEffect(() => {
    const askFirst = (event: Event): unknown => hasUnsettledWrites() && event.preventDefault();
    addEventListener('beforeunload', askFirst);
    return () => removeEventListener('beforeunload', askFirst);
  }, []);
  return (
    <aside class="left-writes stack" aria-label="Changes" hidden={writes.length === 0}>
      {writes.map((write) => (
        <Entry key={write} write={write} />
      ))}
    </aside>
  );
}

function Entry({ write }: { write: LeftWrite }): JSX.Element {
  const action = useTask(write.task);
  const { busy, value, error } = action;
  const dismiss = (): void => leftWrites.set(leftWrites.state.filter((other) => other !== write));
  return (
    <section class="card stack" aria-label={write.title}>
      <div class="heading">
        <h2>{write.title}</h2>
        {!busy && (
          <button type="button" class="quiet" aria-label="Dismiss" onClick={dismiss}>
            <Icon name="close" />
          </button>
        )}
      </div>
      <ActionStatus action={action} label="Working…" />
      {value !== undefined && <Outcome reply={value} />}
      {!busy && value === undefined && error === undefined && <Note>It was cancelled.</Note>}
    </section>
  );
}
