/** The names that logs and telemetry give to a row's fields. */

/** Whatever these hold is meant as the field. */
const SYNONYMS: Record<string, string[]> = { ts: ['timestamp'] };

/** These often hold the field, but `time` may as well be a duration. */
const LIKELY: Record<string, string[]> = {
  ts: ['time', 'datetime', 'eventtime', 'eventtimestamp', 'timeunixnano', 'timestampms', 'timestampns', 'timemillis'],
  message: ['msg'],
};

export type Kinship = 'same' | 'likely';

/** `TS` and `@timestamp` are the same as `ts`, and `event_time` is likely to be. */
export function kinship(key: string, field: string): Kinship | undefined {
  const word = key.toLowerCase().replace(/^@/, '');
  if (word === field || SYNONYMS[field]?.includes(word)) return 'same';
  return LIKELY[field]?.includes(word.replace(/[-_ ]/g, '')) ? 'likely' : undefined;
}
