import { CisternError } from '../../common/errors.ts';
import { didYouMean, listNames, shorten } from '../../common/text.ts';
import { codeHint, isNumericCode, isPhoneNumber } from '../../schema/codes.ts';
import { presentNames } from '../../schema/shape.ts';
import { type ColumnType, typeName } from '../../schema/types.ts';
import type { ReadHints } from './hints.ts';
import { hasSubMicroseconds, holdsTemporal, isTemporal } from './iso.ts';
import { holdsNumber, isNumber, isNumeric, numberType } from './numbers.ts';
import { renamed } from './renames.ts';

/** The type that a column's values are headed for. */
export interface WantedType {
  type: ColumnType;
  /** The caller demanded it. Otherwise it is the dataset's present type, which may widen. */
  forced: boolean;
  /** Its name in the dataset, which can tell a phone number from an amount. */
  column?: string;
}

export const TRUE_WORDS = 'true|t|yes|y|1';
/** Case-insensitive patterns of the types that are told by their spelling alone. */
export const SPELLED = {
  boolean: `${TRUE_WORDS}|false|f|no|n|0`,
  uuid: '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}',
  varbinary: '[a-z0-9+/]*={0,2}',
};

export function wholeText(pattern: string): RegExp {
  return new RegExp(`^(?:${pattern})$`, 'i');
}

const IS_BOOLEAN = wholeText(SPELLED.boolean);
const IS_UUID = wholeText(SPELLED.uuid);
const IS_BASE64 = wholeText(SPELLED.varbinary);

/** Each column's target, from the caller's `types` or else from the dataset that is being appended to. */
export function targetsFor(given: string[], hints: ReadHints): (WantedType | undefined)[] {
  const { existing = [], formerNames = [], types = {} } = hints;
  const names = presentNames({ formerNames }, renamed(given, hints));
  const targets = new Map<string, WantedType>();
  for (const { name, type } of existing) {
    if (type.kind !== 'unknown') targets.set(name.toLowerCase(), { type, forced: false, column: name });
  }
  const known = new Map(
    [given, names].flatMap((list) => list.map((name, index) => [name.toLowerCase(), names[index]])),
  );
  for (const [name, type] of Object.entries(types)) {
    const column = known.get(name.toLowerCase());
    if (column === undefined) {
      if (hints.isOneOfMany) continue;
      throw new CisternError(
        'invalid_argument',
        `\`types\` names "${shorten(name, 128)}", but the data has no such column.`,
        `${didYouMean(name, given)}Its columns are ${listNames(given)}.`,
      );
    }
    targets.set(column.toLowerCase(), { type, forced: true });
  }
  return names.map((name) => targets.get(name.toLowerCase()));
}

export function holds({ type, forced, column = '' }: WantedType, text: string): boolean {
  if (isNumeric(type)) return holdsNumber(type, text) && (forced || !isNumericCode(text, column));
  if (isTemporal(type)) return holdsTemporal(type.kind, text) && !(forced && hasSubMicroseconds(text));
  if (type.kind === 'boolean') return IS_BOOLEAN.test(text);
  if (type.kind === 'uuid') return IS_UUID.test(text);
  if (type.kind === 'varbinary') return text.length % 4 === 0 && IS_BASE64.test(text);
  return type.kind === 'varchar';
}

/**
 * The type in which plainly spelled values reach their target: its own, or a wider one where it may widen.
 * Failing that, the index of a value that does not fit.
 */
export function fitTarget(texts: readonly string[], target: WantedType, prefer?: 'double'): ColumnType | number {
  const misfit = texts.findIndex((text) => !holds(target, text));
  if (misfit === -1) return target.type;
  if (target.forced) return misfit;
  if (target.type.kind === 'date') return fitTarget(texts, { type: { kind: 'timestamp' }, forced: false });
  if (!isNumeric(target.type)) return misfit;
  const stranger = texts.findIndex((text) => !isNumber(text) || isNumericCode(text, target.column ?? ''));
  if (stranger !== -1) return stranger;
  return numberType(texts, target.type.kind === 'decimal' ? 'decimal' : prefer) ?? misfit;
}

/** A value such as `00501` shows that a column of numbers was one of codes all along. */
export class CodeAmongNumbers extends CisternError {
  readonly column: string;

  constructor(column: string, message = `Column "${column}" has codes among its numbers.`, hint = '') {
    super('bad_data', message, hint);
    this.column = column;
  }
}

/** `place` is such as "Row 3" or "Line 4", and `value` is already quoted. */
export function misfitError(place: string, column: string, value: string, { type, forced }: WantedType): CisternError {
  const isCode =
    !forced && isNumeric(type) && (/^"0\d+"$/.test(value) || isPhoneNumber(value.slice(1, -1).trim(), column));
  const message = `${place}, column "${column}": ${shorten(value, 100)} does not fit ${typeName(type)}.`;
  const hint = forced
    ? 'Correct the value, or name another type in `types`. Values are never rounded to fit.'
    : isCode
      ? codeHint(column)
      : 'Correct the value, or replace the dataset to give the column another type.';
  return isCode ? new CodeAmongNumbers(column, message, hint) : new CisternError('bad_data', message, hint);
}
