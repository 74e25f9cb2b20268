import type { ComponentChildren, JSX } from 'preact';
import { formatAgo } from '../format.ts';

interface Section {
  actions?: ComponentChildren;
  children: ComponentChildren;
}

interface PageLayout extends Section {
  title: string;
  lead?: ComponentChildren;
  /** The page above this one. */
  parent?: { title: string; href: string };
}

export function Page(props: PageLayout): JSX.Element {
  return (
    <div class="stack page">
      <div class="heading">
        <div>
          {props.parent && <a href={props.parent.href}>← {props.parent.title}</a>}
          <h1>{props.title}</h1>
          {props.lead && <p class="soft">{props.lead}</p>}
        </div>
        {props.actions && <div class="row">{props.actions}</div>}
      </div>
      {props.children}
    </div>
  );
}

export function Card({ title, actions, children }: Section & { title?: string }): JSX.Element {
  return (
    <section class="card stack" aria-label={title}>
      {title && (
        <div class="heading">
          <h2>{title}</h2>
          {actions && <div class="row">{actions}</div>}
        </div>
      )}
      {children}
    </section>
  );
}

export type Tone = 'plain' | 'accent' | 'good' | 'warn' | 'bad';

export function Badge({ tone = 'plain', children }: { tone?: Tone; children: ComponentChildren }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** Named values side by side. One that is `undefined` is left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }): JSX.Element {
  return (
    <dl class="facts">
      {Object.entries(facts)
        .filter(([, value]) => value !== undefined)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Time({ value }: { value: string }): JSX.Element {
  return (
    <time dateTime={value} title={value}>
      {formatAgo(value)}
    </time>
  );
}
