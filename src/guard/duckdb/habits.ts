/** Syntax of Trino, PostgreSQL, MySQL and SQL Server that DuckDB does not parse, matched on a query's words. */
const SYNTAX_HABITS: [words: RegExp, hint: string][] = [
  [/\bselect (?:distinct )?top [_(]/, 'Write LIMIT n at the end in place of TOP n.'],
  [/\blimit _ , _/, 'Write LIMIT count OFFSET skip.'],
  [/\bwith ties\b/, 'For WITH TIES, write QUALIFY rank() OVER (ORDER BY …) <= n.'],
  [/\) (?:ignore|respect) nulls\b/, 'Put IGNORE NULLS inside the brackets: last_value(x IGNORE NULLS) OVER (…).'],
  [/\blistagg \(|\bseparator _/, "Write string_agg(x, ', ' ORDER BY y)."],
  [/\bvalues _/, 'Put each row of VALUES in brackets: VALUES (1), (2).'],
  [/\bfor (?:version|timestamp|system_time) as of\b/, 'Write a version in double quotes, as in "orders@3".'],
  [/\b(?:from|join) \S+ @ _/, 'Write a version in double quotes, as in "orders@3".'],
  [/\bjson_object \( (?:key )?_ (?::|value)/, "Write json_object('key', value, …)."],
  [/\bjson_(?:query|value) \(/, "Write json_extract(x, '$.path'), or x ->> '$.path' for text."],
  [/\blateral view\b/, 'Write FROM t, unnest(t.items) AS u(item).'],
  [/\b(?:cross|outer) apply\b/, 'Write JOIN LATERAL (…) ON true.'],
  [/\bwith rollup\b/, 'Write GROUP BY ROLLUP (a, b).'],
  [/ (?:rlike|regexp) _/, "Write regexp_matches(x, 'pattern')."],
];

/** DuckDB's way to do what a function of another dialect does. */
const FUNCTION_HABITS = new Map(
  Object.entries({
    approx_distinct: 'approx_count_distinct(x)',
    approx_percentile: 'approx_quantile(x, 0.5)',
    array_join: "array_to_string(list, ', ')",
    array_max: 'list_max(list)',
    array_min: 'list_min(list)',
    charindex: 'strpos(text, part)',
    curdate: 'current_date',
    date_add: 'd + INTERVAL 7 DAY',
    date_format: "strftime(d, '%Y-%m-%d')",
    date_parse: "strptime(text, '%Y-%m-%d')",
    date_sub: 'd - INTERVAL 7 DAY',
    dateadd: 'd + INTERVAL 7 DAY',
    datediff: "date_diff('day', earlier, later)",
    day_of_week: 'isodow(d)',
    day_of_year: 'dayofyear(d)',
    element_at: 'x[key], for a list or a map',
    explode: 'unnest(list)',
    format_datetime: "strftime(d, '%Y-%m-%d')",
    from_iso8601_timestamp: 'CAST(text AS TIMESTAMPTZ)',
    from_unixtime: 'to_timestamp(seconds)',
    getdate: 'now()',
    iff: 'if(condition, a, b)',
    iif: 'if(condition, a, b)',
    json_agg: 'json_group_array(x)',
    json_build_object: "json_object('key', value)",
    json_extract_scalar: "json_extract_string(x, '$.path')",
    json_parse: 'CAST(text AS JSON)',
    locate: 'strpos(text, part)',
    map_agg: 'map(list(key), list(value))',
    nvl: 'coalesce(a, b)',
    rand: 'random()',
    regexp_like: "regexp_matches(text, 'pattern')",
    safe_cast: 'TRY_CAST(x AS type)',
    sequence: 'generate_series(first, last)',
    str_to_date: "strptime(text, '%Y-%m-%d')",
    timestampdiff: "date_diff('day', earlier, later)",
    to_char: "strftime(d, '%Y-%m-%d')",
    to_date: "strptime(text, '%Y-%m-%d')::DATE",
    to_unixtime: 'epoch(t)',
    transform: 'list_transform(list, x -> x + 1)',
    unix_timestamp: 'epoch(t)',
  }),
);

/** `words` are the query's keywords, names and symbols with spaces between, and `_` for each value. */
export function hintForSyntax(words: string): string | undefined {
  return SYNTAX_HABITS.find(([habit]) => habit.test(words))?.[1];
}

export function hintForFunction(name: string): string | undefined {
  const spelling = FUNCTION_HABITS.get(name.toLowerCase());
  return spelling && `In DuckDB, write ${spelling}.`;
}
