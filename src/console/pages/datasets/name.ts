const LEGAL = /^(scratch\.)?\p{L}[\p{L}\p{M}\p{Nd}_]*$/u;

/** The name that `cistern upload` gives a file, by the rule in `cli/transfer/plan.ts`. A test compares the two. */
export function nameForFile(fileName: string): string {
  return nameFromWords(fileName.replace(/(?<=.)\.[^.]+(\.gz)?$/i, '').toLowerCase());
}

/** What was typed, if that is a name, or else one made of its words. Nothing gives nothing. */
export function legalName(typed: string): string {
  const text = typed.trim().toLowerCase().normalize('NFC');
  const isLegal = LEGAL.test(text) && !/\p{Default_Ignorable_Code_Point}/u.test(text);
  return text === '' || isLegal ? text : nameFromWords(text);
}

function nameFromWords(text: string): string {
  const unaccented = text.normalize('NFKD').replace(/\p{M}/gu, '');
  const visible = text.replace(/(?!\p{Cf})\p{Default_Ignorable_Code_Point}/gu, '').normalize('NFC');
  const words = /(?!\p{ASCII})[\p{L}\p{Nd}]/u.test(unaccented)
    ? visible.match(/[\p{L}\p{Nd}][\p{L}\p{M}\p{Nd}]*/gu)
    : unaccented.match(/[a-z\d]+/g);
  const characters = [...(words ?? ['data']).join('_').replace(/^\p{Nd}/u, 't_$&')].slice(0, 128);
  while (new Blob(characters).size > 200) characters.pop();
  return characters.join('');
}
