import type { ColumnType } from '../../schema/types.ts';

export const ISO_DATE = String.raw`\d{4}-\d\d-\d\d`;
export const HOURS_MINUTES = String.raw`(?:[01]?\d|2[0-3]):[0-5]\d`;
export const SECONDS = String.raw`:[0-5]\d(?:\.\d{1,12})?`;
export const ISO_CLOCK = `${HOURS_MINUTES}(?:${SECONDS})?`;
export const ZONE = String.raw`(?:Z| UTC| ?[+-](?:0\d|1[0-5])(?::?[0-5]\d)?)`;
export const SUB_MICROSECOND = String.raw`\.\d{6}0*[1-9]`;

const MOMENT = new RegExp(String.raw`^(\d{4})-(\d\d)-(\d\d)(?:[T ](${ISO_CLOCK})(${ZONE})?)?$`);
const CLOCK = new RegExp(`^${ISO_CLOCK}$`);
const TOO_FINE = new RegExp(SUB_MICROSECOND);

export type TemporalKind = 'date' | 'time' | 'timestamp' | 'timestamptz';

export function isTemporal(type: ColumnType): type is { kind: TemporalKind } {
  return type.kind === 'date' || type.kind === 'time' || type.kind === 'timestamp' || type.kind === 'timestamptz';
}

export function isCalendarDate(year: number, month: number, day: number): boolean {
  const leap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  const days = [31, leap ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1] ?? 0;
  return year >= 1 && day >= 1 && day <= days;
}

export function isoKind(text: string): TemporalKind | undefined {
  const [, year, month, day, clock, zone] = MOMENT.exec(text) ?? [];
  if (year === undefined) return CLOCK.test(text) ? 'time' : undefined;
  if (!isCalendarDate(Number(year), Number(month), Number(day))) return undefined;
  if (zone) return 'timestamptz';
  return clock ? 'timestamp' : 'date';
}

export function hasSubMicroseconds(text: string): boolean {
  return TOO_FINE.test(text);
}

/** The one type of these ISO values, if they have one. */
export function temporalType(texts: readonly string[]): ColumnType | undefined {
  const kinds = new Set<TemporalKind>();
  for (const text of texts) {
    const kind = isoKind(text);
    // Without seconds, 12:30 is as likely a score or a lap time.
    if (!kind || (kind === 'time' && text.length <= 5)) return undefined;
    kinds.add(kind);
  }
  if (kinds.has('timestamp')) kinds.delete('date');
  const [kind] = kinds;
  return kind && kinds.size === 1 ? { kind } : undefined;
}

export function holdsTemporal(kind: TemporalKind, text: string): boolean {
  const written = isoKind(text);
  if (written === kind) return true;
  if (kind === 'date') return written === 'timestamp' && !/[1-9]/.test(text.slice(10));
  return kind !== 'time' && (written === 'date' || written === 'timestamp');
}

/** What storing these ISO values in this type drops or assumes. */
export function temporalWarnings(column: string, type: ColumnType, texts: readonly string[]): string[] {
  const warnings: string[] = [];
  if (texts.some(hasSubMicroseconds)) {
    warnings.push(`Column "${column}": digits finer than a microsecond were dropped.`);
  }
  if (type.kind === 'timestamptz' && texts.some((text) => isoKind(text) !== 'timestamptz')) {
    warnings.push(`Column "${column}": values without a time zone were read as UTC.`);
  }
  return warnings;
}
