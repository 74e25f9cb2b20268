import { listNames, shorten } from '../common/text.ts';
import { nameKey } from '../schema/names.ts';
import { type Column, typeName } from '../schema/types.ts';

/** What a version that replaces another does to its columns, in words, or nothing. */
export function describeSchemaChange(before: Column[], after: Column[], dependents: string[]): string[] {
  const byName = (columns: Column[]): Map<string, Column> => new Map(columns.map((each) => [nameKey(each.name), each]));
  const [old, now] = [byName(before), byName(after)];
  const only = (these: Map<string, Column>, others: Map<string, Column>): string[] =>
    [...these].flatMap(([key, { name }]) => (others.has(key) ? [] : name));
  const retyped = [...now].flatMap(([key, { name, type }]) => {
    const [from, to] = [typeName(old.get(key)?.type ?? type), typeName(type)];
    return from === to ? [] : shorten(`"${name}" from ${from} to ${to}`, 200);
  });
  const [removed, added] = [only(old, now), only(now, old)];
  const changes = [
    removed.length > 0 && `removed ${listNames(removed)}`,
    added.length > 0 && `added ${listNames(added)}`,
    retyped.length > 0 && `changed ${retyped.slice(0, 5).join(', ')}${retyped.length > 5 ? ' and more' : ''}`,
  ].filter(Boolean);
  if (changes.length === 0) return [];
  const risk = dependents.length > 0 ? ` That may break a refresh of ${listNames(dependents, 20)}.` : '';
  return [`The columns differ from the last version's: ${changes.join('; ')}.${risk}`];
}
