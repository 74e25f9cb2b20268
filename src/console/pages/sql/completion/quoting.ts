/** What DuckDB or Trino does not take as a bare name everywhere. The console is not told which engine runs. */
const RESERVED = new Set(
  `all alter analyse analyze and anti any array as asc asof asymmetric at authorization between bigint binary bit
  boolean both by case cast char character check coalesce collate collation column columns concurrently constraint
  create cross cube current_catalog current_date current_path current_role current_schema current_time
  current_timestamp current_user deallocate dec decimal default deferrable delete desc describe distinct do drop else
  end escape except execute exists extract false fetch float for foreign freeze from full generated glob group grouping
  grouping_id having ilike in initially inner inout insert int integer intersect interval into is isnull join
  json_array json_exists json_object json_query json_table json_value lambda lateral leading left like limit listagg
  localtime localtimestamp map national natural nchar none normalize not notnull null nullif numeric offset on only or
  order out outer overlaps overlay pivot pivot_longer pivot_wider placing position positional precision prepare primary
  qualify real recursive references returning right rollup row select semi setof show similar skip smallint some struct
  substring summarize symmetric table tablesample then time timestamp to trailing treat trim true try_cast tuple
  uescape union unique unnest unpack unpivot using values varchar variadic verbose when where window with
  xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize
  xmltable`.split(/\s+/),
);

export function isReserved(word: string): boolean {
  return RESERVED.has(word.toLowerCase());
}

export function doubleQuotes(name: string): string {
  return name.replaceAll('"', '""');
}

export function quote(name: string): string {
  return `"${doubleQuotes(name)}"`;
}

export function quoteIfNeeded(name: string): string {
  return /^[A-Za-z_]\w*$/.test(name) && !isReserved(name) ? name : quote(name);
}

/** What the spellings of one name share. */
export function nameKey(name: string): string {
  return name.toLowerCase().normalize('NFC');
}
