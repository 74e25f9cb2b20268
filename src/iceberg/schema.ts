import { createHash } from 'node:crypto';
import type { Field } from '../schema/fields.ts';
import { PRIMITIVES } from '../schema/types.ts';
import { fieldName } from './names.ts';

/** The JSON form of the Iceberg specification, appendix C. */
export interface IcebergSchema {
  type: 'struct';
  'schema-id': number;
  fields: object[];
}

/**
 * A schema's id is a hash of its fields. Equal schemas thus share one, and a manifest's id still names the right
 * schema once older snapshots have left the metadata.
 */
export function icebergSchema(columns: Field[]): IcebergSchema {
  const fields = fieldsOf(columns, true);
  // 30 bits, which leaves room for a writer that takes the highest id plus one.
  const id = createHash('sha256').update(JSON.stringify(fields)).digest().readUInt32BE() >>> 2;
  return { type: 'struct', 'schema-id': id, fields };
}

function fieldsOf(columns: Field[], isTop: boolean): object[] {
  return columns.map((column) => ({
    id: column.id,
    ...fieldName(column, columns, isTop),
    required: false,
    type: icebergType(column),
  }));
}

function icebergType({ type, children }: Field): string | object {
  switch (type.kind) {
    case 'decimal':
      return `decimal(${type.precision}, ${type.scale})`;
    case 'array':
      return { type: 'list', ...parts(children), 'element-required': false };
    case 'map':
      return { type: 'map', ...parts(children), 'value-required': false };
    case 'row':
      return { type: 'struct', fields: fieldsOf(children, false) };
    default:
      return PRIMITIVES[type.kind].iceberg;
  }
}

/** `element` and `element-id` for a list; the same for the `key` and the `value` of a map. */
function parts(children: Field[]): object {
  return Object.fromEntries(
    children.flatMap((child): [string, unknown][] => [
      [`${child.name}-id`, child.id],
      [child.name, icebergType(child)],
    ]),
  );
}
