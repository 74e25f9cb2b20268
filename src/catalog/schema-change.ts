import { listNames, shorten } from '../common/text.ts';
import type { Version } from '../registry/versions.ts';
import { pairColumns } from '../schema/shape.ts';
import { typeName } from '../schema/types.ts';

export type ColumnChanges = {
  added: string[];
  removed: string[];
  renamed: { from: string; to: string }[];
  retyped: { name: string; from: string; to: string }[];
};

export function compareColumns(before: Version, after: Version): ColumnChanges {
  const pairs = pairColumns(before, after);
  const [olds, nows] = [new Set(pairs.map(({ old }) => old)), new Set(pairs.map(({ now }) => now))];
  const spelled = pairs.map(({ old, now }) => ({ name: now.name, from: typeName(old.type), to: typeName(now.type) }));
  return {
    added: after.columns.flatMap((column) => (nows.has(column) ? [] : column.name)),
    removed: before.columns.flatMap((column) => (olds.has(column) ? [] : column.name)),
    renamed: pairs.flatMap(({ old, now }) => (old.name === now.name ? [] : { from: old.name, to: now.name })),
    retyped: spelled.filter(({ from, to }) => from !== to),
  };
}

/** What a version that replaces another does to its columns, in words, or nothing. `name` is for a reply about another dataset. */
export function describeSchemaChange(before: Version, after: Version, dependents: string[], name?: string): string[] {
  const { added, removed, renamed, retyped } = compareColumns(before, after);
  const few = (texts: string[]): string =>
    `${texts
      .slice(0, 5)
      .map((text) => shorten(text, 200))
      .join(', ')}${texts.length > 5 ? ' and more' : ''}`;
  const changes = [
    removed.length > 0 && `removed ${listNames(removed)}`,
    added.length > 0 && `added ${listNames(added)}`,
    renamed.length > 0 && `renamed ${few(renamed.map(({ from, to }) => `"${from}" to "${to}"`))}`,
    retyped.length > 0 && `changed ${few(retyped.map(({ name, from, to }) => `"${name}" from ${from} to ${to}`))}`,
  ].filter(Boolean);
  if (changes.length === 0) return [];
  const risk = dependents.length > 0 ? ` That may break a refresh of ${listNames(dependents, 20)}.` : '';
  const subject = name === undefined ? 'The columns differ from the' : `The columns of "${name}" differ from its`;
  return [`${subject} last version's: ${changes.join('; ')}.${risk}`];
}
