const ISO =
  /^(\d{4}-\d\d-\d\d)(?:[T ]([01]\d|2[0-3]):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?)?\s*(?:Z|UTC|([+-]\d\d)(?::?(\d\d))?)?$/i;

/** What ClickHouse's times can hold. It would move any other to the nearest end without a word. */
const EARLIEST = Date.UTC(1900, 0);
const LATEST = Date.UTC(2300, 0);

/** Shorter text is more likely a duration or a date than a time before 1973. */
const EPOCH = /^(-?\d{9,19})(?:\.(\d+))?$/;

/** 20260131, or 20260131093000. */
const COMPACT = /^(\d{4})(\d\d)(\d\d)(?:T?(\d\d)(\d\d)(\d\d)(\.\d+)?Z?)?$/i;

/** A year, a month, a day or a minute in digits. As a count it would be in the 1970s, which nobody means. */
const CALENDAR_DIGITS = /^(19|2[0-2])\d\d(\d\d|\d{4}|(0[1-9]|1[0-2])[0-3]\d[0-2]\d[0-5]\d)?$/;

/** Nanoseconds in each unit, after the most digits that it has. With one more, the year would be past 5000. */
export const EPOCH_UNITS = [
  [11, 1_000_000_000],
  [14, 1_000_000],
  [17, 1000],
  [19, 1],
] as const;

export const TIME_FORMS =
  'ISO 8601 text, digits such as 20260131 or 20260131093000, or seconds, milli-, micro- or nanoseconds since 1970, between the years 1900 and 2299';

/** A time as UTC text to the microsecond, or nothing if it is none. One without a zone is in UTC. */
export function parseTime(value: unknown): string | undefined {
  const text = typeof value === 'number' || typeof value === 'string' ? String(value).trim() : '';
  const compact = parseCompactTime(text);
  if (compact || CALENDAR_DIGITS.test(text)) return compact;
  if (typeof value === 'number') {
    const [whole = '', fraction = ''] = (Math.abs(value) < 1 ? value.toFixed(6) : String(value)).split('.');
    return Math.abs(value) < 1e19 ? fromEpoch(whole, fraction) : undefined;
  }
  const epoch = EPOCH.exec(text);
  return epoch ? fromEpoch(epoch[1] ?? '', epoch[2] ?? '') : parseIsoTime(value);
}

export function parseIsoTime(value: unknown): string | undefined {
  const match = typeof value === 'string' ? ISO.exec(value.trim()) : null;
  if (!match) return undefined;
  const [, day = '', hour = '00', minute = '00', second = '00', fraction = '', zone = '+00', zoneMinutes = '00'] =
    match;
  // Date.parse takes 30 February for a day in March.
  if (new Date(day).getUTCDate() !== Number(day.slice(-2))) return undefined;
  return spell(Date.parse(`${day}T${hour}:${minute}:${second}${zone}:${zoneMinutes}`), fraction);
}

function parseCompactTime(text: string): string | undefined {
  const [, year, month, day, hour = '00', minute = '00', second = '00', fraction = ''] = COMPACT.exec(text) ?? [];
  return year && parseIsoTime(`${year}-${month}-${day}T${hour}:${minute}:${second}${fraction}`);
}

function fromEpoch(whole: string, fraction: string): string | undefined {
  const [, unit = 1] = EPOCH_UNITS.find(([digits]) => whole.replace('-', '').length <= digits) ?? [];
  const micros = (BigInt(whole + fraction.padEnd(6, '0').slice(0, 6)) * BigInt(unit)) / 1_000_000_000n;
  const withinSecond = ((micros % 1_000_000n) + 1_000_000n) % 1_000_000n;
  return spell(Number((micros - withinSecond) / 1000n), String(withinSecond).padStart(6, '0'));
}

function spell(ms: number, fraction: string): string | undefined {
  if (!(ms >= EARLIEST && ms < LATEST)) return undefined;
  return `${new Date(ms).toISOString().slice(0, 19)}.${fraction.padEnd(6, '0').slice(0, 6)}Z`;
}
