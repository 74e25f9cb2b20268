/** Shortens a set of labels so that no two look alike. */

/** How much of a word is kept to each side of a difference. */
const WORD_REACH = 12;
const IN_WORD = /[\p{L}\p{M}\p{N}]/u;

type Measure = (character: string) => number;

/**
 * A label too long for `room` keeps the words at which it parts from the others, and then its two ends. Those that
 * still look the same, such as two that differ only in spaces, are numbered.
 */
export function shortenApart(labels: string[], room: number, sizeOf: Measure): string[] {
  const spelled = labels.map((label) => [...label]);
  const partings = partingsOf(labels, spelled);
  const within = (at: number, size: number): string => fitted(spelled[at] ?? [], () => partings(at), size, sizeOf);
  const texts = labels.map((_, at) => within(at, room));
  const looks = texts.map((text) => text.trim());
  const taken = new Set(looks);
  return texts.map((text, at) => {
    const look = text.trim();
    if (looks.indexOf(look) === looks.lastIndexOf(look)) return text;
    for (let number = 1; ; number++) {
      const mark = ` #${number}`;
      const numbered = within(at, room - sizeOfAll([...mark], sizeOf)).trim() + mark;
      if (taken.has(numbered)) continue;
      taken.add(numbered);
      return numbered;
    }
  });
}

function sizeOfAll(characters: string[], sizeOf: Measure): number {
  return characters.reduce((sum, character) => sum + sizeOf(character), 0);
}

/** For a label, each place at which it first differs from another. Sorted, only neighbours need be compared. */
function partingsOf(labels: string[], spelled: string[][]): (label: number) => number[] {
  const order = [...labels.keys()].sort((a, b) => ((labels[a] ?? '') < (labels[b] ?? '') ? -1 : 1));
  const shared = order.slice(1).map((label, rank) => {
    const [before = [], own = []] = [spelled[order[rank] ?? 0], spelled[label]];
    const place = own.findIndex((character, at) => character !== before[at]);
    return place < 0 ? own.length : place;
  });
  const leastSoFar = (lengths: number[]): number[] => {
    let least = Infinity;
    return lengths.map((length) => {
      least = Math.min(least, length);
      return least;
    });
  };
  return (label) => {
    const rank = order.indexOf(label);
    return [...new Set([shared.slice(0, rank).reverse(), shared.slice(rank)].flatMap(leastSoFar))];
  };
}

function fitted(characters: string[], partings: () => number[], room: number, sizeOf: Measure): string {
  if (sizeOfAll(characters, sizeOf) <= room) return characters.join('');
  const kept = new Set<number>();
  const isHidden = (at: number): boolean => at in characters && !kept.has(at);
  let size = sizeOf('…');
  for (const at of byWorth(characters, partings())) {
    if (!isHidden(at)) continue;
    // It splits a hidden stretch, narrows it or closes it.
    const ellipses = [at - 1, at + 1].filter(isHidden).length - 1;
    size += sizeOf(characters[at] ?? '') + ellipses * sizeOf('…');
    if (size > room) break;
    kept.add(at);
  }
  const shown = [...kept].sort((a, b) => a - b).map((at) => (isHidden(at - 1) ? '…' : '') + characters[at]);
  return shown.join('') + (isHidden(characters.length - 1) ? '…' : '');
}

/** Places in a label, from the one most worth showing. Some come twice. */
function* byWorth(characters: string[], partings: number[]): Generator<number> {
  const last = characters.length - 1;
  const words = partings.sort((a, b) => b - a).map((at) => wordAround(characters, Math.min(at, last)));
  for (let step = 0; step <= 2 * WORD_REACH; step++) yield* words.flatMap((word) => word[step] ?? []);
  for (let step = 0; step <= last; step++) yield* [2 * step, 2 * step + 1, last - step];
}

/** The places of the word at `middle`, from there outwards. */
function wordAround(characters: string[], middle: number): number[] {
  const towards = (direction: number): number[] => {
    const places = Array.from({ length: WORD_REACH }, (_, step) => middle + direction * (step + 1));
    const end = places.findIndex((at) => !IN_WORD.test(characters[at] ?? ''));
    return end < 0 ? places : places.slice(0, end);
  };
  return [middle, ...towards(-1), ...towards(1)].sort((a, b) => Math.abs(a - middle) - Math.abs(b - middle));
}
