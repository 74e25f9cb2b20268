const COUNT = new Intl.NumberFormat('en');
const RELATIVE = new Intl.RelativeTimeFormat('en', { numeric: 'auto' });
const UNIT_SECONDS = [
  ['year', 31_536_000],
  ['month', 2_592_000],
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const;

export function formatCount(count: number, noun?: string): string {
  return noun ? `${COUNT.format(count)} ${noun}${count === 1 ? '' : 's'}` : COUNT.format(count);
}

export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${(bytes / 1000 ** power).toFixed(power ? 1 : 0)} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}

export function formatDuration(milliseconds: number): string {
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  if (milliseconds < 60_000) return `${(milliseconds / 1000).toFixed(1)} s`;
  return `${Math.floor(milliseconds / 60_000)} min ${Math.floor(milliseconds / 1000) % 60} s`;
}

export function formatAgo(isoTime: string): string {
  const seconds = (Date.parse(isoTime) - Date.now()) / 1000;
  const found = UNIT_SECONDS.find(([, length]) => Math.abs(seconds) >= length);
  return found ? RELATIVE.format(Math.round(seconds / found[1]), found[0]) : 'just now';
}

/** A value exactly as the server spelled it. Big integers and decimals come as strings, and stay so. */
export function formatValue(value: unknown): string {
  return typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
}

export function isNumericType(type: string): boolean {
  return /^(u?(tiny|small|big|huge)?int(eger)?|real|float|double|decimal(\([\d, ]+\))?)$/i.test(type);
}

/** The rows that a write inserted, updated and deleted. */
export function describeChanged(changed: object): string {
  const counts = Object.entries(changed).filter(([, count]) => count > 0);
  return counts.map(([verb, count]) => `${formatCount(count, 'row')} ${verb}`).join(', ');
}
