import { EXACT_NUMBER, isExactNumber } from '../../common/json.ts';

const INT64_LIMIT = 2n ** 63n;

/**
 * JSON that ClickHouse reads without loss. It would round a long decimal, and give up on the whole object at an integer
 * past 64 bits or half a surrogate pair. Such a number is kept as a string of its digits, which filters compare as a number.
 */
export function attributesJson(value: unknown): string {
  if (isExactNumber(value)) {
    const digits = value[EXACT_NUMBER];
    const fits = /^-?[1-9]\d{0,18}$/.test(digits) && BigInt(digits) >= -INT64_LIMIT && BigInt(digits) < INT64_LIMIT;
    return fits ? digits : `"${digits}"`;
  }
  if (typeof value === 'number' && Math.abs(value) >= INT64_LIMIT) return value.toExponential();
  if (typeof value === 'string') return JSON.stringify(value.toWellFormed());
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(attributesJson).join(',')}]`;
  const members = Object.entries(value).map(([key, inner]) => `${attributesJson(key)}:${attributesJson(inner)}`);
  return `{${members.join(',')}}`;
}
