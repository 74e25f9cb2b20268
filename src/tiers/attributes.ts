/** The keys of a row that are not its fields. */
import { isObject } from '../common/is-object.ts';
import { EXACT_NUMBER, isExactNumber, type Json, parseExactJson } from '../common/json.ts';

type Attributes = Record<string, unknown>;

/**
 * A row of a reply, with the keys of its stored `attributes`. Those that have the name of one of its fields are under
 * `attributes`. A number that JSON would round is a string of its digits.
 */
export function withAttributes({ attributes, ...row }: Attributes): Attributes {
  if (typeof attributes !== 'string' || attributes === '') return row;
  return merged(row, spelled(lifted(parseExactJson(attributes) as Attributes)) as Attributes);
}

export function parseAttributes(json: string): Attributes {
  return spelled(parseExactJson(json)) as Attributes;
}

/** With the keys of an object under `attributes` as its own, as tier tables and OpenTelemetry put them there. */
export function lifted(given: Attributes): Attributes {
  const key = Object.keys(given).find((name) => name.toLowerCase() === 'attributes');
  const inner = key === undefined ? undefined : objectIn(given[key]);
  if (!inner) return given;
  return merged(Object.fromEntries(Object.entries(given).filter(([name]) => name !== key)), lifted(inner));
}

function merged(outer: Attributes, inner: Attributes): Attributes {
  const clashes = Object.keys(inner).some((key) => Object.hasOwn(outer, key));
  if (!clashes) return { ...outer, ...inner };
  if (Object.hasOwn(outer, 'attributes')) return { ...outer, attributes: [outer.attributes, inner] };
  const staysInside = ([key]: [string, unknown]): boolean => Object.hasOwn(outer, key) || key === 'attributes';
  const entries = Object.entries(inner);
  return {
    ...outer,
    ...Object.fromEntries(entries.filter((entry) => !staysInside(entry))),
    attributes: lifted(Object.fromEntries(entries.filter(staysInside))),
  };
}

/** An object, also as JSON text. */
function objectIn(value: unknown): Attributes | undefined {
  if (typeof value !== 'string') return isObject(value) && !isExactNumber(value) ? value : undefined;
  if (!value.trimStart().startsWith('{')) return undefined;
  try {
    return objectIn(parseExactJson(value));
  } catch {
    return undefined;
  }
}

function spelled(value: unknown): Json {
  if (isExactNumber(value)) return value[EXACT_NUMBER];
  if (typeof value !== 'object' || value === null) return value as Json;
  if (Array.isArray(value)) return value.map(spelled);
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, spelled(inner)]));
}
