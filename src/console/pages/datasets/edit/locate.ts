import type { Preview } from '../../../api/datasets.ts';
import { callTool } from '../../../api/tools.ts';
import {
  columnSql,
  conditionByKey,
  conditionByValues,
  keyCandidates,
  type Picked,
  type RowCondition,
  type ShownColumn,
} from './condition.ts';
import { isShortened, quoteDataset } from './literals.ts';

export interface Located extends RowCondition {
  /** How many rows of the dataset meet the condition. */
  matches: number;
  /** The edited cell's value, if the preview shortened it and a reply of its own can hold it. */
  wholeValue?: string;
}

/** Finds the shortest condition for some rows, and what it matches, before anything is written. */
export async function locate(picked: Picked, edited: ShownColumn | undefined, signal: AbortSignal): Promise<Located> {
  const { dataset, columns, rows } = picked;
  const select = async (list: string[], where = 'true'): Promise<unknown[]> => {
    const sql = `SELECT ${list.join(', ')} FROM ${quoteDataset(dataset)} WHERE ${where}`;
    return (await callTool<Preview>('query_memory', { sql }, { signal })).rows[0] ?? [];
  };
  const candidates = keyCandidates(picked);
  // Nulls are not counted, so a column with one falls short too.
  const tests = candidates.map(({ name }) => `count(DISTINCT ${columnSql(dataset, name)}) = count(*)`);
  const unique = tests.length > 0 ? await select(tests) : [];
  const key = candidates.find((_, at) => unique[at] === true);
  const condition = key ? conditionByKey(picked, key, edited) : conditionByValues(picked);

  const isCut = edited && isShortened(rows[0]?.[columns.indexOf(edited)]);
  const bounds = isCut ? [`min(${columnSql(dataset, edited.name)})`] : [];
  const [count, value] = await select(['count(*)', ...bounds], condition.sql);
  const matches = Number(count);
  const isWhole = matches === 1 && typeof value === 'string' && !isShortened(value);
  return { ...condition, matches, wholeValue: isWhole ? value : undefined };
}
