const VERSION_HINT = 'Write a version in double quotes, as in "orders@3".';

/** Syntax of DuckDB, PostgreSQL, MySQL and SQL Server that Trino does not parse, matched on a query's words. */
const SYNTAX_HABITS: [words: RegExp, hint: string][] = [
  [/ : : /, 'Write CAST(x AS type) in place of x::type.'],
  [/ ilike /, "Write lower(x) LIKE 'pattern', with the pattern in lower case, in place of ILIKE."],
  [/ qualify /, 'Trino has no QUALIFY. Select the window function in a subquery, and filter on it outside.'],
  [/\bselect (?:distinct )?top [_(]/, 'Write LIMIT n at the end in place of TOP n.'],
  [/\blimit _ (?:,|offset) _/, 'Write OFFSET skip LIMIT count, in that order.'],
  [/\bdistinct on \(/, 'For DISTINCT ON, keep the rows where row_number() OVER (PARTITION BY …) is 1, or use max_by.'],
  [/\* (?:exclude|replace|rename|except \( (?!select))/, 'Trino cannot leave columns out of *. List those you want.'],
  [/\b(?:group|order) by all(?: (?:order|limit|having|desc|\)|;)|$)/, 'List the columns, or their numbers: BY 1, 2.'],
  [/\bselect all (?:,|from\b)/, 'For every column, write SELECT *. For one named all, write "all".'],
  [/^from /, 'Start with SELECT, as in SELECT * FROM orders.'],
  [/^(?:describe|summarize) /, 'inspect_dataset shows the columns, and recall_dataset with mode "stats" a profile.'],
  [/\b(?:un)?pivot /, "Trino has no PIVOT. Write sum(x) FILTER (WHERE k = 'a') for each column, or UNNEST to unpivot."],
  [/\binterval (?:_ (?!(?:year|month|day|hour|minute|second)\b)|0 )/, "Write INTERVAL '7' DAY: quotes, then one unit."],
  [/\b(?:from|join) \S+ @ _/, VERSION_HINT],
  [/\bfor system_time as of\b/, VERSION_HINT],
  [/ - > >| - > _/, "Write json_extract_scalar(x, '$.key') for text, or json_extract(x, '$.key') for JSON."],
  [/ = = /, 'Write = in place of ==.'],
  [/ \/ \/ | div /, 'Write /, which drops the remainder when both sides are integers.'],
  [/ (?:rlike|regexp|~|similar to) _/, "Write regexp_like(x, 'pattern')."],
  [/\bis (?:not )?(?:true|false)\b/, 'Write x IS NOT DISTINCT FROM true, or coalesce(x, false).'],
  [/\bseparator _/, "Write listagg(x, ', ') WITHIN GROUP (ORDER BY y)."],
  [
    /\blateral view\b|\bselect unnest \(|, unnest \( [\w .]+ \) (?:as \w+ )?from/,
    'Write FROM t CROSS JOIN UNNEST(t.items) AS u(item).',
  ],
  [/\b(?:cross|outer) apply\b/, 'Write CROSS JOIN LATERAL (…).'],
  [/\bwith rollup\b/, 'Write GROUP BY ROLLUP (a, b).'],
  [
    /\b(?:union|all) (?:by name|corresponding)\b/,
    'The sides of a UNION are matched by position. List the columns in the same order.',
  ],
  [/\b(?:asof|semi|anti) (?:left )?join\b/, 'Trino has no such join. Use EXISTS, or a join with max_by.'],
  [/(?:\bselect|\bin|[(,=]) \[/, 'Write a list as ARRAY[1, 2].'],
  [/\{ (?:_|\w+) :/, "Write CAST(ROW(1) AS ROW(a integer)) for a struct, or MAP(ARRAY['a'], ARRAY[1])."],
  [/, (?:from\b|\))/, 'Remove the comma after the last item.'],
];

/** Trino's way to do what a function of another dialect does. */
const FUNCTION_HABITS = new Map(
  Object.entries({
    approx_count_distinct: 'approx_distinct(x)',
    arg_max: 'max_by(x, y)',
    arg_min: 'min_by(x, y)',
    array_length: 'cardinality(list)',
    array_to_string: "array_join(list, ', ')",
    curdate: 'current_date',
    date_part: 'extract(year FROM d)',
    dateadd: "date_add('day', 7, d)",
    datediff: "date_diff('day', earlier, later)",
    epoch: 'to_unixtime(t)',
    generate_series: 'sequence(first, last)',
    getdate: 'now()',
    group_concat: "listagg(x, ', ') WITHIN GROUP (ORDER BY y)",
    ifnull: 'coalesce(a, b)',
    iif: 'if(condition, a, b)',
    json_extract_string: "json_extract_scalar(x, '$.path')",
    len: 'length(text) or cardinality(list)',
    list: 'array_agg(x)',
    list_contains: 'contains(list, x)',
    list_filter: 'filter(list, x -> x > 0)',
    list_transform: 'transform(list, x -> x + 1)',
    median: 'approx_percentile(x, 0.5), which is an estimate',
    nvl: 'coalesce(a, b)',
    quantile_cont: 'approx_percentile(x, 0.5), which is an estimate',
    range: 'sequence(first, last)',
    regexp_matches: "regexp_like(text, 'pattern')",
    str_to_date: "date_parse(text, '%Y-%m-%d')",
    strftime: "date_format(d, '%Y-%m-%d')",
    string_agg: "listagg(x, ', ') WITHIN GROUP (ORDER BY y)",
    string_split: "split(text, ',')",
    strptime: "date_parse(text, '%Y-%m-%d')",
    today: 'current_date',
    unix_timestamp: 'to_unixtime(t)',
  }),
);

/** `words` are the query's keywords, names and symbols with spaces between, `0` for a number after INTERVAL, and `_` for any other value. */
export function hintForSyntax(words: string): string | undefined {
  return SYNTAX_HABITS.find(([habit]) => habit.test(words))?.[1];
}

export function hintForFunction(name: string): string | undefined {
  const spelling = FUNCTION_HABITS.get(name.toLowerCase());
  return spelling && `In Trino, write ${spelling}.`;
}
