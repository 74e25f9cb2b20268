import type { Field, Schema } from './fields.ts';
import { nameKey } from './names.ts';
import { type Column, type ColumnType, childrenOf, duckdbType } from './types.ts';

/** Each names top-level columns as the changes before it left them, in any letter case. */
export type SchemaChange =
  | { kind: 'add'; column: Column }
  | { kind: 'drop'; name: string }
  | { kind: 'rename'; name: string; to: string }
  | { kind: 'retype'; name: string; type: ColumnType }
  | { kind: 'order'; names: string[] };

export const NO_COLUMNS: Schema = { columns: [], lastFieldId: 0 };

/**
 * The only way in which a table's schema changes. A field keeps its id for as long as Iceberg lets old files be read as
 * it. Otherwise it takes a new one, as if it had been dropped and added.
 */
export function evolve(schema: Schema, changes: readonly SchemaChange[]): Schema {
  let { lastFieldId } = schema;
  const fieldFor = ({ name, type }: Column, earlier?: Field): Field => {
    const kept = earlier && keepsId(earlier.type, type) ? earlier : undefined;
    const id = kept?.id ?? ++lastFieldId;
    const parts = byName(kept?.children ?? []);
    return { name, type, id, children: childrenOf(type).map((part) => fieldFor(part, parts.get(nameKey(part.name)))) };
  };

  let columns = byName(schema.columns);
  const existing = (name: string): Field => columns.get(nameKey(name)) ?? fail(`there is no column "${name}"`);
  const checkFree = (name: string): unknown => columns.has(nameKey(name)) && fail(`"${name}" is taken`);
  for (const change of changes) {
    if (change.kind === 'add') {
      checkFree(change.column.name);
      columns.set(nameKey(change.column.name), fieldFor(change.column));
    } else if (change.kind === 'drop') {
      columns.delete(nameKey(existing(change.name).name));
    } else if (change.kind === 'rename') {
      const field = existing(change.name);
      if (nameKey(change.to) !== nameKey(field.name)) checkFree(change.to);
      columns = byName([...columns.values()].map((each) => (each === field ? { ...field, name: change.to } : each)));
    } else if (change.kind === 'retype') {
      const field = existing(change.name);
      columns.set(nameKey(field.name), fieldFor({ name: field.name, type: change.type }, field));
    } else {
      const ordered = byName(change.names.map(existing));
      columns = ordered.size === columns.size ? ordered : fail('the order leaves a column out');
    }
  }
  return { columns: [...columns.values()], lastFieldId };
}

/** The schema that has just these columns. They are matched with the earlier ones by name. */
export function evolveTo(schema: Schema, columns: readonly Column[]): Schema {
  const [had, wanted] = [byName(schema.columns), byName(columns)];
  const drops = schema.columns.filter(({ name }) => !wanted.has(nameKey(name)));
  return evolve(schema, [
    ...drops.map(({ name }): SchemaChange => ({ kind: 'drop', name })),
    ...columns.flatMap(({ name, type }): SchemaChange[] => {
      const earlier = had.get(nameKey(name));
      if (!earlier) return [{ kind: 'add', column: { name, type } }];
      const retype = { kind: 'retype', name, type } as const;
      return earlier.name === name ? [retype] : [retype, { kind: 'rename', name, to: name }];
    }),
    { kind: 'order', names: columns.map(({ name }) => name) },
  ]);
}

/** Whether files written as one type can be read as the other. DuckDB finds nested fields by name, so those must not change. */
export function isPromotion(from: ColumnType, to: ColumnType): boolean {
  if (duckdbType(from) === duckdbType(to)) return true;
  if (from.kind === 'decimal' && to.kind === 'decimal') return from.scale === to.scale && from.precision < to.precision;
  return (from.kind === 'integer' && to.kind === 'bigint') || (from.kind === 'real' && to.kind === 'double');
}

/** Whether Iceberg lets one schema of a table follow another: no id goes back to a narrower type. */
export function canFollow(earlier: readonly Field[], later: readonly Field[]): boolean {
  const byId = new Map(earlier.map((field) => [field.id, field]));
  return later.every(({ id, type, children }) => {
    const field = byId.get(id);
    return !field || (keepsId(field.type, type) && canFollow(field.children, children));
  });
}

function keepsId(from: ColumnType, to: ColumnType): boolean {
  // Iceberg lets nothing about a map's key change.
  if (from.kind === 'map' && to.kind === 'map') return duckdbType(from.key) === duckdbType(to.key);
  return isPromotion(from, to) || (from.kind === to.kind && childrenOf(from).length > 0);
}

function byName<Named extends Column>(columns: readonly Named[]): Map<string, Named> {
  return new Map(columns.map((column) => [nameKey(column.name), column]));
}

function fail(cause: string): never {
  throw new Error(`The schema cannot change so: ${cause}.`);
}
