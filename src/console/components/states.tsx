import type { ComponentChildren, JSX } from 'preact';
import { ApiError } from '../api/request.ts';
import type { Action } from '../hooks/use-action.ts';
import type { Load } from '../hooks/use-load.ts';
import { Icon, type IconName } from './icon.tsx';
import type { Tone } from './layout.tsx';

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

/** Shows nothing while there is no error. */
export function ErrorNote({ error, retry }: { error: unknown; retry?(): void }): JSX.Element | null {
  if (error === undefined) return null;
  const again = retry && (
    <button type="button" onClick={retry}>
      Try again
    </button>
  );
  return (
    <Note tone="bad" action={again}>
      <p class="cause">{error instanceof Error ? error.message : String(error)}</p>
      {error instanceof ApiError && <p>{error.hint}</p>}
    </Note>
  );
}

export function Warnings({ warnings = [] }: { warnings?: string[] }): JSX.Element | null {
  if (warnings.length === 0) return null;
  return (
    <Note tone="warn">
      <ul aria-label="Warnings">
        {warnings.map((warning) => (
          <li key={warning}>{warning}</li>
        ))}
      </ul>
    </Note>
  );
}

/** A load's value, or else its error or a spinner. */
export function Loaded<Value>(props: {
  load: Load<Value>;
  children(value: Value): ComponentChildren;
}): ComponentChildren {
  const { value, error, reload } = props.load;
  if (error !== undefined) return <ErrorNote error={error} retry={reload} />;
  return value === undefined ? <Loading /> : props.children(value);
}

/** An action's progress with a way to cancel it, or else its error. */
export function ActionStatus({ action, label }: { action: Action<unknown>; label: string }): JSX.Element {
  if (!action.busy) return <ErrorNote error={action.error} />;
  const { stage = label, percent } = action.progress ?? {};
  return (
    <div class="row">
      <Loading label={stage} />
      {percent !== undefined && <progress max={100} value={percent} aria-label={label} />}
      <button type="button" onClick={action.cancel}>
        Cancel
      </button>
    </div>
  );
}
