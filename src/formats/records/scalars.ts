import { isExactNumber } from '../../common/json.ts';
import type { ColumnType } from '../../schema/types.ts';
import { isTemporal, temporalType, temporalWarnings } from '../text/iso.ts';
import { isFloat, isNumber, isNumeric, numberType, withoutExponent } from '../text/numbers.ts';
import { fitTarget, misfitError, TRUE_WORDS, type WantedType, wholeText } from '../text/target.ts';
import { type Cell, type Encoding, jsonString, jsonText, kindOf, LONE_SURROGATE, textOf } from './values.ts';

const TEXT: ColumnType = { kind: 'varchar' };
const IS_TRUE = wholeText(TRUE_WORDS);

/** Types values that are stored flat: scalars, values of mixed kinds, and whatever is headed for a flat column. */
export function encodeScalars(
  cells: Cell[],
  path: string,
  target: WantedType | undefined,
  warnings: string[],
): Encoding {
  const texts = cells.map(({ value }) => textOf(value));
  const prefer = cells.some(({ value }) => isExactNumber(value)) ? undefined : 'double';
  const kinds = [...new Set(cells.map(({ value }) => kindOf(value)))];
  const type = target ? fitTarget(texts, target, prefer) : inferType(kinds, texts, prefer);
  if (typeof type === 'number') throw cellMisfit(cells[type] as Cell, path, target as WantedType);

  if (isTemporal(type)) warnings.push(...temporalWarnings(path, type, texts));
  if (type.kind === 'varchar') {
    if (!target?.forced && kinds.some((kind) => kind !== 'text')) {
      const reason = target ? 'is text' : kinds.length > 1 ? `mixes ${kinds.join(' and ')} values` : 'has huge numbers';
      warnings.push(`Column "${path}" ${reason}, so its values were stored as text, spelled as in JSON.`);
    }
    if (texts.some((text) => text.search(LONE_SURROGATE) !== -1)) {
      warnings.push(`Column "${path}": broken Unicode characters were replaced with U+FFFD.`);
    }
  }
  const spell = spellingFor(type);
  return { type, encode: (value) => jsonString(spell(textOf(value))) };
}

export function cellMisfit({ row, value }: Cell, path: string, target: WantedType): Error {
  return misfitError(`Row ${row}`, path, jsonText(value), target);
}

function inferType(kinds: string[], texts: string[], prefer: 'double' | undefined): ColumnType {
  const [kind] = kinds;
  if (kind === undefined) return { kind: 'unknown' };
  if (kinds.length > 1) return TEXT;
  if (kind === 'boolean') return { kind };
  if (kind === 'text') return temporalType(texts) ?? TEXT;
  return (texts.every(isNumber) ? numberType(texts, prefer ?? 'decimal') : undefined) ?? TEXT;
}

/** Turns a value's text into the text that DuckDB casts to this type. */
function spellingFor(type: ColumnType): (text: string) => string {
  if (isNumeric(type) && !isFloat(type)) return (text) => (/^-?\d+$/.test(text) ? text : withoutExponent(text));
  switch (type.kind) {
    case 'boolean':
      return (text) => String(IS_TRUE.test(text));
    case 'varbinary':
      return (text) => Buffer.from(text, 'base64').toString('hex').replace(/../g, '\\x$&');
    case 'date':
      return (text) => text.slice(0, 10);
    case 'timestamptz':
      // DuckDB takes an offset only straight after the seconds.
      return (text) => text.replace(/^(.{11}\d+:\d\d)(?!:)/, '$1:00').replace(/ (?=[+-])/, '');
    default:
      return (text) => text;
  }
}
