import { codeHint } from '../schema/codes.ts';
import { nameKey } from '../schema/names.ts';
import { type Column, type ColumnType, childrenOf, MAX_DECIMAL_PRECISION, typeName } from '../schema/types.ts';
import { declaredDigits, isFloat, isInstant, isNumber } from './exact-cast.ts';
import type { Note } from './notes.ts';
import { type Misfit, misfitError, type Values } from './values.ts';

const FIX_OR_REPLACE = 'Correct the value, or use mode "replace" to give the column another type.';

/**
 * The columns that hold both the stored and the offered values exactly: the stored ones, widened only where an
 * offered value needs it, then the new ones. What changes is added to `notes`.
 */
export async function widenColumns(stored: Values[], offered: Values[], notes: Note[]): Promise<Column[]> {
  const unmatched = new Map(offered.map((values) => [nameKey(values.name), values]));
  const columns: Column[] = [];
  for (const old of stored) {
    const match = unmatched.get(nameKey(old.name));
    unmatched.delete(nameKey(old.name));
    columns.push({ name: old.name, type: match ? await widen(old, match, notes) : old.type });
  }
  for (const { name, path, type } of unmatched.values()) {
    columns.push({ name, type });
    notes.push({ column: path, text: 'added, and null in earlier rows' });
  }
  return columns;
}

async function widen(stored: Values, offered: Values, notes: Note[]): Promise<ColumnType> {
  const { type } = stored;
  const note = (text: string): void => void notes.push({ column: stored.path, text });
  if (offered.type.kind === 'unknown') return type;
  if (type.kind === 'unknown') {
    if (offered.type.kind !== 'varchar') note(`held only nulls, and now has type ${typeName(offered.type)}`);
    return offered.type;
  }
  if (type.kind === offered.type.kind && childrenOf(type).length > 0) {
    return withChildren(type, await widenColumns(stored.children(), offered.children(), notes));
  }

  await refuseChangeOfMeaning(type, offered);
  const widened = await narrowestFit(stored, offered);
  if (widened !== type) note(`widened from ${typeName(type)} to ${typeName(widened)}`);
  if (widened.kind === 'double' && [type.kind, offered.type.kind].includes('real')) {
    note('real values keep their binary value as doubles, so 0.1 shows as 0.10000000149011612');
  }
  if (widened.kind === 'timestamptz' && [type, offered.type].some(({ kind }) => kind !== 'timestamptz')) {
    note('values without a time zone are taken as UTC');
  }
  if ((type.kind === 'varchar') !== (offered.type.kind === 'varchar')) {
    const binary = [type.kind, offered.type.kind].includes('varbinary') ? ', by way of base64' : '';
    note(`${typeName(offered.type)} values were converted to ${typeName(widened)}${binary}`);
  }
  return widened;
}

function withChildren(type: ColumnType, fields: Column[]): ColumnType {
  const [first, second] = fields;
  if (type.kind === 'array' && first) return { kind: 'array', element: first.type };
  if (type.kind === 'map' && first && second) return { kind: 'map', key: first.type, value: second.type };
  return { kind: 'row', fields };
}

/** Conversions that keep the value but lose something else happen only when `types` asks for them. */
async function refuseChangeOfMeaning(type: ColumnType, offered: Values): Promise<void> {
  if (type.kind === 'timestamp' && offered.type.kind === 'timestamptz') {
    const zoned = await offered.find();
    const hint = 'The column has no time zone. To store UTC times, give it the type "timestamp" in `types`.';
    if (zoned) throw misfitError(zoned, type, hint);
  }
  if (isNumber(type) && offered.type.kind === 'varchar') {
    const code = await offered.findCode();
    if (code) throw misfitError(code, type, codeHint(offered.name));
  }
}

async function narrowestFit(stored: Values, offered: Values): Promise<ColumnType> {
  const first = await offered.findMisfit(stored.type);
  if (!first) return stored.type;
  // The value to blame is the one that the most forgiving type stopped at.
  let blamed: Misfit = first;
  for await (const candidate of widerTypes(stored, offered)) {
    const misfit = await offered.findMisfit(candidate);
    if (!misfit && !(await stored.findMisfit(candidate))) return candidate;
    if (misfit && misfit.row > blamed.row) blamed = misfit;
  }
  throw misfitError(blamed, stored.type, FIX_OR_REPLACE);
}

/** The types that a column may become, best first. */
async function* widerTypes(stored: Values, offered: Values): AsyncGenerator<ColumnType> {
  const { kind } = stored.type;
  const isText = offered.type.kind === 'varchar';
  if (kind === 'date' && isText) yield { kind: 'timestamp' };
  if (kind === 'date' && isInstant(offered.type)) yield offered.type;
  if (!isNumber(stored.type) || !(isText || isNumber(offered.type))) return;

  if (kind === 'integer') yield { kind: 'bigint' };
  // A decimal column is a promise of exact arithmetic, so it never becomes a double.
  if (kind === 'real' || (kind !== 'decimal' && kind !== 'double' && isFloat(offered.type))) yield { kind: 'double' };
  const old = declaredDigits(stored.type) ?? (await stored.digits());
  const added = await offered.digits();
  const scale = Math.min(Math.max(old.scale, added.scale), MAX_DECIMAL_PRECISION);
  const precision = Math.min(Math.max(old.whole, added.whole, 1) + scale, MAX_DECIMAL_PRECISION);
  yield { kind: 'decimal', precision, scale };
}
