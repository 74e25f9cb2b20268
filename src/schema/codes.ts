/** Text that is spelled like a number, which a number would not give back. JavaScript and DuckDB read these patterns alike. */

const PHONE_NAME = /phone|telef|téléf|(?<!\p{L})(tel|tél|mobile?|móvil|cell|handy|fax|msisdn|whatsapp)(?!\p{L})/iu;
const AMOUNT_NAME =
  /(amount|balance|price|total|revenue|betrag|saldo|montant|importe|(?<!\p{L})(profit|cost|delta|change))s?(?!\p{L})/iu;
const NOTHING = String.raw`[^\s\S]`;

export const NOT_IN_A_NUMBER = "A number keeps neither leading zeros nor a phone number's plus.";

export function isAmountName(column: string): boolean {
  return AMOUNT_NAME.test(column) && !PHONE_NAME.test(column);
}

/** Most have ten digits or more. An amount of that size seldom has a plus and no commas, but a column's name knows best. */
export function phonePattern(column: string): string {
  if (isAmountName(column)) return NOTHING;
  const fewestDigits = PHONE_NAME.test(column) && !AMOUNT_NAME.test(column) ? 7 : 10;
  return String.raw`\+[1-9](?:\d{${fewestDigits - 1},14}|\d{0,2}(?: \d{3}){3,4})`;
}

/** A phone number, or what begins as 00501 does. */
export function codePattern(column: string): string {
  return String.raw`^ *(?:[+-]?0\d|${phonePattern(column)} *$)`;
}

export function isPhoneNumber(text: string, column: string): boolean {
  return text.startsWith('+') && new RegExp(`^${phonePattern(column)}$`).test(text);
}

export function isNumericCode(text: string, column: string): boolean {
  return /^ *[+-]?0\d/.test(text) || isPhoneNumber(text.trim(), column);
}

/** For a code that is added to a stored column of numbers. */
export function codeHint(column: string): string {
  const asText = JSON.stringify({ [column]: 'varchar' });
  return `${NOT_IN_A_NUMBER} To keep them, first call update_dataset with "types": ${asText}. To drop them, give the column its number type in \`types\`.`;
}
