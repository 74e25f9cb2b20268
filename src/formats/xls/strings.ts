import { damaged } from '../zip/archive.ts';

const FLAGS = { wide: 1, phonetic: 4, rich: 8 };
const COUNTS_BYTES = 8;

/**
 * Walks the shared strings, given as the bodies of the SST record and of those that continue it ([MS-XLS] 2.5.293).
 * The library fills the memory on a string whose length is cut off.
 */
export function checkSharedStrings(bodies: Buffer[]): void {
  const bytes = Buffer.concat(bodies);
  let body = 0;
  let bodyEnd = bodies[0]?.length ?? 0;
  let at = COUNTS_BYTES;
  const take = (size: number): number => {
    at += size;
    return bytes.readUIntLE(at - size, size);
  };

  for (let left = bytes.readUInt32LE(4); left > 0 && at < bytes.length; left--) {
    let characters = take(2);
    let flags = take(1);
    const extras = (flags & FLAGS.rich ? 4 * take(2) : 0) + (flags & FLAGS.phonetic ? take(4) : 0);
    while (characters > 0) {
      while (bodyEnd < at && body < bodies.length) bodyEnd += bodies[++body]?.length ?? 0;
      // Characters that go on in the next record start with their width again.
      if (at === bodyEnd) flags = take(1);
      else {
        const width = flags & FLAGS.wide ? 2 : 1;
        const count = Math.min(characters, (bodyEnd - at) / width);
        if (count <= 0 || !Number.isInteger(count)) throw damaged('a text is cut off');
        characters -= count;
        at += count * width;
      }
    }
    at += extras;
  }
}
