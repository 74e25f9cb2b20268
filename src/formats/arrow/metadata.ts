/**
 * The schema and the message headers of Arrow IPC, through the classes that apache-arrow generates from the format.
 * Its own reader stops at list views and run-end encoding, so it is given only the types that have no children.
 */
import { Field as FieldTable } from 'apache-arrow/fb/field';
import { FixedSizeList } from 'apache-arrow/fb/fixed-size-list';
import { Footer } from 'apache-arrow/fb/footer';
import { Message } from 'apache-arrow/fb/message';
import { MessageHeader } from 'apache-arrow/fb/message-header';
import { MetadataVersion } from 'apache-arrow/fb/metadata-version';
import { Schema } from 'apache-arrow/fb/schema';
import { Type } from 'apache-arrow/fb/type';
// This gives `Field` its `decode` and `encode`.
import 'apache-arrow/ipc/metadata/message';
import { Field } from 'apache-arrow/schema';
import type { DataType } from 'apache-arrow/type';
import { Builder, ByteBuffer } from 'flatbuffers';

export interface ArrowField {
  name: string;
  type: DataType | NestedType;
  nullable: boolean;
  metadata?: Map<string, string>;
}

export interface NestedType {
  nesting: Type;
  children: ArrowField[];
  /** Of a fixed-size list. */
  listSize?: number;
  inDictionary: boolean;
}

const LISTS = [Type.List, Type.LargeList, Type.ListView, Type.LargeListView, Type.FixedSizeList];
const NESTINGS = [...LISTS, Type.Map, Type.Struct_, Type.Union, Type.RunEndEncoded];

/** The library reads zeros outside its bytes, so a damaged length would make it count to billions. */
class BoundedBytes extends ByteBuffer {
  override readInt32(offset: number): number {
    if (offset < 0 || offset + 4 > this.capacity()) throw new RangeError('The metadata points outside itself.');
    return super.readInt32(offset);
  }
}

export const decodeMessage = (bytes: Uint8Array): Message => Message.getRootAsMessage(new BoundedBytes(bytes));

export const decodeFooter = (bytes: Uint8Array): Footer => Footer.getRootAsFooter(new BoundedBytes(bytes));

export function schemaOf(message: Message | undefined): Schema {
  return present(message?.headerType() === MessageHeader.Schema ? message.header(new Schema()) : null);
}

/** For a part that the format requires. */
export function present<Value>(value: Value | null | undefined): Value {
  if (value === null || value === undefined) throw new Error('A part of the metadata is missing.');
  return value;
}

/** The items of a vector, given its length and its getter. */
export function itemsOf<Item>(length: number, itemAt: (index: number) => Item | null): Item[] {
  const items: Item[] = [];
  while (items.length < length) items.push(present(itemAt(items.length)));
  return items;
}

export function decodeFields(schema: Schema): ArrowField[] {
  return itemsOf(schema.fieldsLength(), (index) => decodeField(present(schema.fields(index))));
}

function decodeField(field: FieldTable): ArrowField {
  const [name, nesting] = [field.name() ?? '', field.typeType()];
  if (nesting === Type.NONE) throw new Error('A field has no type.');
  if (!NESTINGS.includes(nesting)) return { ...Field.decode(field, new Map()), name };
  const type = {
    nesting,
    children: itemsOf(field.childrenLength(), (index) => decodeField(present(field.children(index)))),
    listSize: nesting === Type.FixedSizeList ? field.type(new FixedSizeList()).listSize() : undefined,
    inDictionary: field.dictionary() !== null,
  };
  return { name, type, nullable: field.nullable() };
}

/** The header of the message that starts a stream. */
export function encodeSchema(fields: ArrowField[]): Uint8Array {
  const builder = new Builder();
  const encoded = fields.map((field) => encodeField(builder, field));
  const vector = Schema.createFieldsVector(builder, encoded);
  Schema.startSchema(builder);
  Schema.addFields(builder, vector);
  const schema = Schema.endSchema(builder);
  builder.finish(Message.createMessage(builder, MetadataVersion.V5, MessageHeader.Schema, schema, 0n, 0));
  return builder.asUint8Array();
}

function encodeField(builder: Builder, { name, type, nullable, metadata }: ArrowField): number {
  if (!('nesting' in type)) return Field.encode(builder, new Field(name, type, nullable, metadata));
  const encoded = type.children.map((child) => encodeField(builder, child));
  const children = FieldTable.createChildrenVector(builder, encoded);
  // With no size this is an empty table, which is all that the other nested types need.
  const parameters = FixedSizeList.createFixedSizeList(builder, type.listSize ?? 0);
  const nameText = builder.createString(name);
  FieldTable.startField(builder);
  FieldTable.addName(builder, nameText);
  FieldTable.addNullable(builder, nullable);
  FieldTable.addTypeType(builder, type.nesting);
  FieldTable.addType(builder, parameters);
  FieldTable.addChildren(builder, children);
  return FieldTable.endField(builder);
}
