import type { Dialect } from '../common/dialect.ts';

/** Table functions that make rows from their arguments alone. Every other one is refused. */
export const GENERATORS: Record<Dialect, readonly string[]> = {
  duckdb: ['range', 'generate_series', 'unnest', 'json_each', 'json_tree', 'repeat', 'repeat_row'],
  // UNNEST is a clause there, and the arguments of TABLE(…) can name tables and hold another database's SQL.
  trino: [],
};

/** Functions that look like part of a refused family, but compute from their arguments or the clock. */
const HARMLESS = /^(?:current_(?:date|time|timestamp|timezone|localtime|localtimestamp)|pg_typeof|pg_size_pretty)$/;

const REFUSED_BECAUSE: [reason: string, names: RegExp][] = [
  ['waits or changes the state of the engine', /^(?:sleep.*|pg_sleep.*|setseed|nextval|setval|currval|write_log)$/],
  ['parses, plans or runs SQL text', /_sql$|^json_serialize_|^query(?:_table)?$/],
  [
    'shows the server or the session',
    /^(?:current_.*|user|session_user|version|getenv|getvariable|txid_current|in_search_path|inet_(?:client|server)_.*)$/,
  ],
  [
    "reads the engine's own catalog",
    /^(?:(?:pg|duckdb|pragma)_.*|has_.*_privilege|(?:col|obj|shobj)_description|format_(?:pg_)?type|map_to_pg_oid)$/,
  ],
  [
    "reaches into the engine's internals",
    /^(?:__.*|stats|vector_type|get_block_size|index_key|parse_duckdb_log_message|to_aggregate_state)$/,
  ],
  // Trino lets a quoted name call its hidden functions, such as "$current_user"(), and those that a plan encodes.
  ["reaches into the engine's internals", /^[$@].*\w/s],
];

/** Why a function, named in lower case, may not be called; nothing if it may. */
export function refusalOfFunction(name: string): string | undefined {
  return HARMLESS.test(name) ? undefined : REFUSED_BECAUSE.find(([, names]) => names.test(name))?.[0];
}
