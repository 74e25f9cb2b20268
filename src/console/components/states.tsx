import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Progress } from '../../common/call.ts';
import { ApiError, hasCode, isPassing } from '../api/errors.ts';
import type { Action } from '../hooks/use-action.ts';
import type { Load } from '../hooks/use-load.ts';
import { Icon, type IconName } from './icon.tsx';
import type { Tone } from './layout.tsx';
import { Told } from './told.tsx';

export function Loading({ label = 'Loading…' }: { label?: string }): JSX.Element {
  return (
    <p class="loading" role="status">
      {label}
    </p>
  );
}

interface EmptyProps {
  title: string;
  icon?: IconName;
  action?: ComponentChildren;
  children?: ComponentChildren;
}

export function Empty({ title, icon = 'search', action, children }: EmptyProps): JSX.Element {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      {children && <p class="soft">{children}</p>}
      {action}
    </div>
  );
}

export function ToolsetOff({ toolset }: { toolset: string }): JSX.Element {
  return (
    <Empty icon="server" title={`The ${toolset} toolset is off`}>
      This server does not offer it. An operator can add <code>{toolset}</code> to <code>CISTERN_TOOLSETS</code>.
    </Empty>
  );
}

export function Note(props: { tone?: Tone; action?: ComponentChildren; children: ComponentChildren }): JSX.Element {
  return (
    <div class={`note ${props.tone ?? 'accent'}`} role={props.tone === 'bad' ? 'alert' : 'status'}>
      <div>{props.children}</div>
      {props.action}
    </div>
  );
}

interface ErrorProps {
  error: unknown;
  retry?(): void;
  /** Buttons that mend it. */
  action?: ComponentChildren;
}

/** The one way to show an error. It shows nothing while there is none. */
export function ErrorNote({ error, retry, action }: ErrorProps): JSX.Element | null {
  if (error === undefined) return null;
  const inDoubt = hasCode(error, 'outcome_unknown');
  const buttons = (action || retry) && (
    <span class="row">
      {action}
      {retry && (
        <button type="button" onClick={retry}>
          {inDoubt ? 'Check again' : 'Try again'}
        </button>
      )}
    </span>
  );
  return (
    <Note tone="bad" action={buttons}>
      <p class="cause">
        <Told text={error instanceof Error ? error.message : String(error)} />
      </p>
      {error instanceof ApiError && error.hint && (
        <p>
          <Told text={error.hint} />
        </p>
      )}
    </Note>
  );
}

export function Warnings({ warnings = [] }: { warnings?: string[] }): JSX.Element | null {
  if (warnings.length === 0) return null;
  return (
    <Note tone="warn">
      <ul aria-label="Warnings">
        {warnings.map((warning) => (
          <li key={warning}>
            <Told text={warning} />
          </li>
        ))}
      </ul>
    </Note>
  );
}

/** A load's error, and its value or else a spinner. */
export function Loaded<Value>(props: { load: Load<Value>; children(value: Value): ComponentChildren }): JSX.Element {
  const { value, error, reload } = props.load;
  return (
    <>
      <ErrorNote error={error} retry={reload} />
      {value === undefined ? error === undefined && <Loading /> : props.children(value)}
    </>
  );
}

interface StatusProps {
  action: Action<unknown>;
  label: string;
  /** Buttons that mend its error. */
  children?: ComponentChildren;
}

/** An action's progress with a way to cancel it, or else its error, which is brought into view. */
export function ActionStatus({ action, label, children }: StatusProps): JSX.Element | null {
  const { busy, error, progress } = action;
  const failure = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    failure.current?.scrollIntoView({ block: 'nearest' });
  }, [error]);
  if (busy) {
    return (
      <ProgressRow label={label} {...progress}>
        <button type="button" onClick={action.cancel}>
          Cancel
        </button>
      </ProgressRow>
    );
  }
  if (error === undefined) return null;
  return (
    <div ref={failure} class="failure">
      <ErrorNote error={error} retry={isPassing(error) ? action.retry : undefined} action={children} />
    </div>
  );
}

export function ProgressRow(props: Progress & { label: string; children?: ComponentChildren }): JSX.Element {
  const { label, stage = label, percent } = props;
  return (
    <div class="row">
      <Loading label={stage} />
      {percent !== undefined && <progress max={100} value={percent} aria-label={label} />}
      {props.children}
    </div>
  );
}
