import { isObject } from '../common/is-object.ts';
import { type Json, jsonBytes } from '../common/json.ts';
import { shorten } from '../common/text.ts';
import { maskSql } from './mask-sql.ts';

/** Arguments that name things or choose a behaviour. Any other may hold data, so a new one is left out until it is listed. */
const KEPT = new Set([
  ...['name', 'new_name', 'rename', 'mode', 'target', 'tags', 'version', 'purge', 'keep_current', 'force', 'fmt'],
  ...['explain', 'source', 'kind', 'format', 'size_bytes', 'limit', 'offset', 'job_id', 'cancel', 'tool', 'since'],
  ...['domain', 'into', 'direction', 'max_hops', 'window_minutes', 'k', 'since_days', 'importance'],
  ...['include_superseded', 'write', 'datasets', 'schemas'],
]);
/** Any of these can be erased, so none is ever stored as it was given. */
const IDS = new Set(['user_id', 'session_id', 'key', 'id', 'case_id', 'entity', 'src', 'dst', 'relation']);
/** Free text that no erasure can trace to what it erased, although other tools use the same name for a choice or a dataset. */
const UNTRACED = [
  ...['start_large_upload.name', 'list_memory.tags'],
  ...['add_memory.kind', 'get_record.kind', 'semantic_search.kind'],
];
const SQL = new Set(['sql', 'filter', 'delete_where']);
export const LEFT_OUT = '[left out]';
export const MOST_TEXT_CHARACTERS = 200;
const MOST_BYTES = 6000;
const MOST_SQL_CHARACTERS = 2000;

export type RedactedArguments = { [name: string]: Json };

export interface Redaction {
  /** The keyed hash that stands for an id. */
  digest(id: string): string;
  tool: string;
  failed: boolean;
}

/** A call's arguments, as they came, without rows, remembered text, handles, ids or values. */
export function redact(given: unknown, redaction: Redaction): RedactedArguments {
  const kept = isObject(given) ? redactObject(given, redaction, 0) : {};
  return jsonBytes(kept) <= MOST_BYTES ? kept : {};
}

function redactObject(given: object, redaction: Redaction, depth: number): RedactedArguments {
  const entries = Object.entries(given).slice(0, 40);
  return Object.fromEntries(
    entries.map(([key, value]) => [shorten(key, 60), redactValue(key, value, redaction, depth)]),
  );
}

function redactValue(key: string, value: unknown, redaction: Redaction, depth: number): Json {
  if (value === LEFT_OUT) return value;
  if (SQL.has(key) && typeof value === 'string') {
    const names = key === 'filter' ? 'fields' : redaction.failed ? 'tables' : 'all';
    return maskSql(shorten(value, MOST_SQL_CHARACTERS), names);
  }
  if (!KEPT.has(key) && !IDS.has(key)) return LEFT_OUT;
  if (key === 'source') return depth === 0 && isObject(value) ? redactObject(value, redaction, 1) : LEFT_OUT;
  const plain = (item: unknown): Json => {
    if (item === null || item === undefined) return null;
    if (typeof item === 'object') return LEFT_OUT;
    if (IDS.has(key) || UNTRACED.includes(`${redaction.tool}.${key}`)) return redaction.digest(String(item));
    return typeof item === 'string' ? shorten(item, MOST_TEXT_CHARACTERS) : (item as Json);
  };
  return Array.isArray(value) ? value.slice(0, 32).map(plain) : plain(value);
}
