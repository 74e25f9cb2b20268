const ISO =
  /^(\d{4}-\d\d-\d\d)(?:[T ]([01]\d|2[0-3]):(\d\d)(?::(\d\d)(?:\.(\d{1,9}))?)?)?\s*(?:Z|UTC|([+-]\d\d)(?::?(\d\d))?)?$/i;

/** What ClickHouse's times can hold. It would move any other to the nearest end without a word. */
const EARLIEST = Date.UTC(1900, 0);
const LATEST = Date.UTC(2300, 0);

/** As seconds this is the year 5138, so a larger number is milliseconds. */
const MOST_SECONDS = 1e11;

export const TIME_FORMS = 'ISO 8601 text, or seconds or milliseconds since 1970, between the years 1900 and 2299';

/** A time as UTC text to the microsecond, or nothing if it is none. One without a zone is in UTC. */
export function parseTime(value: unknown): string | undefined {
  if (typeof value === 'number') {
    const micros = Math.round(value * (Math.abs(value) < MOST_SECONDS ? 1e6 : 1e3));
    const seconds = Math.floor(micros / 1e6);
    return spell(seconds * 1000, String(micros - seconds * 1e6).padStart(6, '0'));
  }
  const match = typeof value === 'string' ? ISO.exec(value.trim()) : null;
  if (!match) return undefined;
  const [, day = '', hour = '00', minute = '00', second = '00', fraction = '', zone = '+00', zoneMinutes = '00'] =
    match;
  // Date.parse takes 30 February for a day in March.
  if (new Date(day).getUTCDate() !== Number(day.slice(-2))) return undefined;
  return spell(Date.parse(`${day}T${hour}:${minute}:${second}${zone}:${zoneMinutes}`), fraction);
}

function spell(ms: number, fraction: string): string | undefined {
  if (!(ms >= EARLIEST && ms < LATEST)) return undefined;
  return `${new Date(ms).toISOString().slice(0, 19)}.${fraction.padEnd(6, '0').slice(0, 6)}Z`;
}
