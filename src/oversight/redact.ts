import { type Json, jsonBytes } from '../common/json.ts';
import { shorten } from '../common/text.ts';
import { scanSql, syntaxOf } from '../guard/tokens.ts';

/** Arguments that name things or choose a behaviour. Any other may hold data, so a new one is left out until it is listed. */
const KEPT = new Set([
  ...['name', 'new_name', 'rename', 'mode', 'target', 'key', 'tags', 'version', 'purge', 'force', 'fmt', 'explain'],
  ...['source', 'kind', 'format', 'size_bytes', 'limit', 'offset', 'job_id', 'cancel', 'tool', 'since'],
  ...['domain', 'into', 'id', 'case_id', 'entity', 'relation', 'direction', 'max_hops', 'window_minutes', 'k'],
  ...['since_days', 'user_id', 'session_id', 'importance', 'include_superseded', 'write', 'datasets', 'schemas'],
]);
const SQL = new Set(['sql', 'filter', 'delete_where']);
const LEFT_OUT = '[left out]';
const MOST_BYTES = 6000;
const MOST_SQL_CHARACTERS = 2000;

/** A call's arguments, as they came, without rows, remembered text, handles or keys. */
export function redact(given: unknown): Json {
  const kept = redactObject(given, 0);
  return jsonBytes(kept) <= MOST_BYTES ? kept : {};
}

function redactObject(given: unknown, depth: number): Json {
  if (typeof given !== 'object' || given === null || Array.isArray(given)) return depth === 0 ? {} : LEFT_OUT;
  const entries = Object.entries(given).slice(0, 40);
  return Object.fromEntries(entries.map(([key, value]) => [shorten(key, 60), redactValue(key, value, depth)]));
}

function redactValue(key: string, value: unknown, depth: number): Json {
  if (SQL.has(key) && typeof value === 'string') return withoutLiterals(shorten(value, MOST_SQL_CHARACTERS));
  if (!KEPT.has(key)) return LEFT_OUT;
  if (key === 'source') return depth === 0 ? redactObject(value, 1) : LEFT_OUT;
  const plain = (item: unknown): Json =>
    typeof item === 'string'
      ? shorten(item, 200)
      : typeof item === 'object' && item !== null
        ? LEFT_OUT
        : (item as Json);
  return Array.isArray(value) ? value.slice(0, 32).map(plain) : plain(value ?? null);
}

/** Strings are data, and so are the numbers of a VALUES list. Comments go too. */
function withoutLiterals(sql: string): string {
  const { tokens } = scanSql(sql);
  const listsRows = tokens.some((token) => syntaxOf(token) === 'values');
  return tokens
    .map(({ kind, start, end }, index) => {
      const gap = index > 0 && start > (tokens[index - 1]?.end ?? 0) ? ' ' : '';
      return gap + (kind === 'string' ? "'…'" : kind === 'number' && listsRows ? '…' : sql.slice(start, end));
    })
    .join('');
}
