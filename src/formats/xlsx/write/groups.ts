/** DuckDB holds a vector for each step of each expression, so one query over a very wide table exhausts a worker. */
const GROUP_COLUMNS = 50;

/** The columns, as many at a time as one query may spell. */
export function inGroups<Item>(columns: Item[]): Item[][] {
  return Array.from({ length: Math.ceil(columns.length / GROUP_COLUMNS) }, (_, index) =>
    columns.slice(index * GROUP_COLUMNS, (index + 1) * GROUP_COLUMNS),
  );
}
