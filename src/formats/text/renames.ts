import { CisternError } from '../../common/errors.ts';
import { didYouMean, listNames, shorten } from '../../common/text.ts';
import { nameKey } from '../../schema/names.ts';
import type { ReadHints } from './hints.ts';

const keyOf = (name: string): string => nameKey(name.trim());

/** A file's names as `rename` maps them, now or for an earlier file. */
export function renamed(headers: string[], { options, remembered }: ReadHints): string[] {
  const entries = (rename: Record<string, string> = {}): Map<string, string> =>
    new Map(Object.entries(rename).map(([header, name]) => [keyOf(header), name]));
  const [given, recalled] = [entries(options?.rename), entries(remembered?.rename)];
  const taken = new Set(headers.map((header) => keyOf(given.get(keyOf(header)) ?? header)));
  return headers.map((header) => {
    const earlier = recalled.get(keyOf(header));
    if (given.has(keyOf(header)) || earlier === undefined || taken.has(keyOf(earlier)))
      return given.get(keyOf(header)) ?? header;
    taken.add(keyOf(earlier));
    return earlier;
  });
}

/** A file that already has the new name needs no renaming, so one `rename` can serve several. */
export function checkRenames(headers: string[], names: string[], rename: Record<string, string> = {}): void {
  const known = new Set(headers.map(keyOf));
  const [stray] = Object.entries(rename).find((pair) => !pair.some((name) => known.has(keyOf(name)))) ?? [];
  if (stray !== undefined) {
    const message = `options.rename names "${shorten(stray, 128)}", but the data has no such header.`;
    throw new CisternError(
      'invalid_argument',
      message,
      `${didYouMean(stray, headers)}Its headers are ${listNames(headers)}.`,
    );
  }
  const seen = new Set<string>();
  const unusable = names.find(
    (name) => seen.has(nameKey(name)) || /^\s*$|[\0\p{Surrogate}]/u.test(name) || !seen.add(nameKey(name)),
  );
  if (unusable === undefined) return;
  const message = `options.rename would give the name ${JSON.stringify(shorten(unusable, 128))} twice, or it is no name.`;
  throw new CisternError('invalid_argument', message, 'Give each header a name of its own.');
}
