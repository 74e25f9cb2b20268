/** Text that is spelled like a number, which a number would not give back. JavaScript and DuckDB read these patterns alike. */

/** With its country's code it has ten digits or more. An amount of that size seldom has a plus and no commas. */
export const PHONE_NUMBER = String.raw`\+[1-9](?:\d{9,14}|\d{0,2}(?: \d{3}){3,4})`;
/** A phone number, or what begins as 00501 does. */
export const NUMERIC_CODE = String.raw`^ *(?:[+-]?0\d|${PHONE_NUMBER} *$)`;

export const NOT_IN_A_NUMBER = "A number keeps neither leading zeros nor a phone number's plus.";

const IS_PHONE_NUMBER = new RegExp(`^${PHONE_NUMBER}$`);
const IS_NUMERIC_CODE = new RegExp(NUMERIC_CODE);

export function isPhoneNumber(text: string): boolean {
  return IS_PHONE_NUMBER.test(text);
}

export function isNumericCode(text: string): boolean {
  return IS_NUMERIC_CODE.test(text);
}
