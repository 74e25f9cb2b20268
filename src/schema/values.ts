/** The JSON spelling of values that JSON cannot hold as they are. Every engine's previews go through these. */

export function integerJson(value: bigint): number | string {
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}

export function doubleJson(value: number): number | string {
  return Number.isFinite(value) ? value : String(value);
}

/** The shortest number that is the same 32-bit float: 0.1, not 0.10000000149011612. */
export function realJson(value: number): number | string {
  for (let digits = 1; digits <= 9 && Number.isFinite(value); digits += 1) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === Math.fround(value)) return short;
  }
  return doubleJson(value);
}

const NANOS_PER_SECOND = 1_000_000_000n;
const NANOS_PER_DAY = 86_400n * NANOS_PER_SECOND;
const DAYS_PER_400_YEARS = 146_097;

/** A fraction of a second in groups of three digits, with none when it is zero. */
export function fractionText(digits: string): string {
  const trimmed = digits.replace(/0+$/, '');
  return trimmed === '' ? '' : `.${trimmed.padEnd(Math.ceil(trimmed.length / 3) * 3, '0')}`;
}

export function dateText(days: number): string {
  // SQL dates reach further than `Date` does, and the calendar repeats every 400 years.
  const cycles = Math.floor(days / DAYS_PER_400_YEARS);
  const near = new Date((days - cycles * DAYS_PER_400_YEARS) * 86_400_000);
  const year = near.getUTCFullYear() + cycles * 400;
  const sign = year < 0 ? '-' : year > 9999 ? '+' : '';
  return sign + String(Math.abs(year)).padStart(sign ? 6 : 4, '0') + near.toISOString().slice(4, 10);
}

export function epochDays(year: number, month: number, day: number): number {
  const cycles = Math.floor((year - 2000) / 400);
  return Date.UTC(year - cycles * 400, month - 1, day) / 86_400_000 + cycles * DAYS_PER_400_YEARS;
}

export function timeText(nanosOfDay: bigint): string {
  const seconds = Number(nanosOfDay / NANOS_PER_SECOND);
  const parts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
  const fraction = fractionText(String(nanosOfDay % NANOS_PER_SECOND).padStart(9, '0'));
  return parts.map((part) => String(part).padStart(2, '0')).join(':') + fraction;
}

export function withinDay(nanos: bigint): bigint {
  return ((nanos % NANOS_PER_DAY) + NANOS_PER_DAY) % NANOS_PER_DAY;
}

export function timestampText(epochNanos: bigint): string {
  const nanosOfDay = withinDay(epochNanos);
  return `${dateText(Number((epochNanos - nanosOfDay) / NANOS_PER_DAY))}T${timeText(nanosOfDay)}`;
}

/** An ISO 8601 duration. Months, days and time can differ in sign, so each part carries its own. */
export function durationText(months: number, days: number, micros: bigint): string {
  const part = (amount: number | bigint, unit: string): string => (Number(amount) === 0 ? '' : `${amount}${unit}`);
  const secondMicros = micros % 60_000_000n;
  const date = part(Math.trunc(months / 12), 'Y') + part(months % 12, 'M') + part(days, 'D');
  const time =
    part(micros / 3_600_000_000n, 'H') +
    part((micros / 60_000_000n) % 60n, 'M') +
    part(Number(secondMicros) / 1e6, 'S');
  return date === '' && time === '' ? 'PT0S' : `P${date}${time && `T${time}`}`;
}
