import { isObject } from '../common/is-object.ts';
import { type Json, jsonBytes } from '../common/json.ts';
import { shorten } from '../common/text.ts';
import { type AuditPolicy, type Keeping, NAMING } from './audit-policy.ts';
import { maskSql } from './mask-sql.ts';

export const LEFT_OUT = '[left out]';
export const MOST_TEXT_CHARACTERS = 200;
const MOST_BYTES = 6000;
const MOST_SQL_CHARACTERS = 2000;

export type RedactedArguments = { [name: string]: Json };

export interface Redaction {
  /** The keyed hash that stands for an id. */
  digest(id: string): string;
  failed: boolean;
}

/** What `policy` keeps of a call's arguments. They are as they came, so any of them may have the wrong type. */
export function redact(given: unknown, policy: AuditPolicy, redaction: Redaction): RedactedArguments {
  const kept = isObject(given) ? redactObject(given, policy, redaction) : {};
  return jsonBytes(kept) <= MOST_BYTES ? kept : {};
}

function redactObject(given: object, policy: AuditPolicy, redaction: Redaction): RedactedArguments {
  const keepings = new Map(Object.entries(policy));
  const entries = Object.entries(given).slice(0, 40);
  return Object.fromEntries(
    entries.map(([key, value]) => [
      shorten(key, 60),
      redactValue(
        NAMING.some((name) => name === key) ? composed(value) : value,
        keepings.get(key) ?? 'nothing',
        redaction,
      ),
    ]),
  );
}

/** Decomposed, a dataset's name can be long enough to be cut, and an erasure would then miss it. */
function composed(value: unknown): unknown {
  const compose = (item: unknown): unknown => (typeof item === 'string' ? item.normalize('NFC') : item);
  return Array.isArray(value) ? value.map(compose) : compose(value);
}

function redactValue(value: unknown, keeping: Keeping, redaction: Redaction): Json {
  if (keeping === 'nothing' || value === LEFT_OUT) return LEFT_OUT;
  if (keeping === 'sql' || keeping === 'filter') {
    const names = keeping === 'filter' ? 'fields' : redaction.failed ? 'tables' : 'all';
    return typeof value === 'string' ? maskSql(shorten(value, MOST_SQL_CHARACTERS), names) : LEFT_OUT;
  }
  if (typeof keeping === 'object' && !(keeping instanceof RegExp)) {
    return isObject(value) ? redactObject(value, keeping, redaction) : LEFT_OUT;
  }
  const plain = (item: unknown): Json => {
    if (item === null || item === undefined) return null;
    if (typeof item === 'object' || (keeping instanceof RegExp && !keeping.test(String(item)))) return LEFT_OUT;
    if (keeping === 'hash') return redaction.digest(String(item));
    return typeof item === 'string' ? shorten(item, MOST_TEXT_CHARACTERS) : (item as Json);
  };
  return Array.isArray(value) ? value.slice(0, 32).map(plain) : plain(value);
}
