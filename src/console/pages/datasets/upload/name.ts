/** The name that `cistern upload` gives a file, by the rule in `cli/transfer/plan.ts`. A test compares the two. */
export function nameForFile(fileName: string): string {
  const stem = fileName.replace(/(?<=.)\.[^.]+(\.gz)?$/i, '').toLowerCase();
  const unaccented = stem.normalize('NFKD').replace(/\p{M}/gu, '');
  const visible = stem.replace(/(?!\p{Cf})\p{Default_Ignorable_Code_Point}/gu, '').normalize('NFC');
  const words = /(?!\p{ASCII})[\p{L}\p{Nd}]/u.test(unaccented)
    ? visible.match(/[\p{L}\p{Nd}][\p{L}\p{M}\p{Nd}]*/gu)
    : unaccented.match(/[a-z\d]+/g);
  const characters = [...(words ?? ['data']).join('_').replace(/^\p{Nd}/u, 't_$&')].slice(0, 128);
  while (new Blob(characters).size > 200) characters.pop();
  return characters.join('');
}
