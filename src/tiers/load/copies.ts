/** Rows that were read from a tier table, whose columns for Cistern's own use are no attributes. */
import { TIER_TABLES } from '../../datasets/live/tier-tables.ts';

type Row = Record<string, unknown>;

/** What a record that is nobody's memory has in these columns. */
const UNUSED: Row = { user_id: '', session_id: '', fact_key: '', importance: 0.5, superseded_at: null };
/** These describe the case, and not its event. */
const OF_A_CASE = ['case_id', 'title', 'note', 'created_at'];

const COLUMNS = Object.values(TIER_TABLES)
  .map(({ columns }) => columns.map(({ name }) => name))
  .filter((names) => names.includes('attributes'));

/** Any other row may well have a `domain` of its own, so only one with every column of a table counts. */
function isCopy(row: Row): boolean {
  return typeof row.attributes === 'string' && COLUMNS.some((names) => names.every((name) => Object.hasOwn(row, name)));
}

/** The row of `hot.cases` that stands for the case itself. */
export function isCaseHeader(row: Row): boolean {
  return row.event_id === '' && Object.hasOwn(row, 'case_id') && isCopy(row);
}

export function withoutTierColumns(row: Row): Row {
  if (!isCopy(row)) return row;
  const isPinned = Object.hasOwn(row, 'event_id') && Object.hasOwn(row, 'case_id') && !Object.hasOwn(row, 'id');
  const kept = Object.entries(row).filter(
    ([name, value]) => name !== 'domain' && UNUSED[name] !== value && !(isPinned && OF_A_CASE.includes(name)),
  );
  return Object.fromEntries(kept.map(([name, value]) => [isPinned && name === 'event_id' ? 'id' : name, value]));
}
