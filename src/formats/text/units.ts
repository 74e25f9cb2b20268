/** The currency or percent sign that a number is written with. */

export const PERCENT = '%';

const SIGN = /^(?:(?:US|AU?|CA?|NZ|HK|SG?|MX|NT|AR|R|RD|CN|JP)?\p{Sc}|%)$/u;
const ABBREVIATIONS = new Set('kr Kr zł Kč Ft lei лв руб грн Fr SFr Rs Rp RM TL 円 元 원'.split(' '));
const CODES = new Set([...Intl.supportedValuesOf('currency'), 'RMB']);
/** Codes that also begin names, as in TOP 10 and PHP 8. */
const WORDS = new Set('ALL AMD BAM BOB CAD COP CUP DOP GEL MAD MOP PEN PHP RON SOS TOP TRY RM Rs Rp TL Fr'.split(' '));
const NOT_OF_A_NUMBER = /[^\d\s.,'’()+−–-]+/;

export function unitOf(text: string): string | undefined {
  const { 0: mark = '', index = 0 } = NOT_OF_A_NUMBER.exec(text) ?? {};
  if (ABBREVIATIONS.has(mark)) return text[index + mark.length] === '.' ? `${mark}.` : mark;
  return SIGN.test(mark) || CODES.has(mark) ? mark : undefined;
}

/** Letters before digits are as often a code, such as USD100 or CAD 101, unless the values show cents or thousands. */
export function isPartOfName(unit: string, values: string[]): boolean {
  if (SIGN.test(unit) || unit.endsWith('.') || values.some((text) => /[.,]\d\d/.test(text))) return false;
  return values.some((text) => text.startsWith(unit) && (WORDS.has(unit) || /\d/.test(text.charAt(unit.length))));
}

/** A sign and a code can mean one currency, as € and EUR do. */
export function mayBeOneUnit(one: string, other: string): boolean {
  const isSignOf = (sign: string, code: string): boolean => {
    if (!CODES.has(code) || CODES.has(sign) || sign === PERCENT) return false;
    // Only these signs are plainly not another code's.
    const known = { '€': 'EUR', '£': 'GBP', '₹': 'INR', R$: 'BRL' }[sign];
    return known ? known === code : !['EUR', 'GBP'].includes(code);
  };
  return one.replace('.', '') === other.replace('.', '') || isSignOf(one, other) || isSignOf(other, one);
}
