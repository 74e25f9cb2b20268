import { createHash } from 'node:crypto';

/** The same seed gives the same draws. */
export function seededRandom(seed) {
  let drawn = 0;
  const fraction = () => createHash('sha256').update(`${seed} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  const below = (limit) => Math.floor(fraction() * limit);
  return { below, chance: (odds) => fraction() < odds, pick: (choices) => choices[below(choices.length)] };
}
