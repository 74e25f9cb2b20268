import { isObject } from '../common/is-object.ts';
import { jsonBytes } from '../common/json.ts';
import { shorten } from '../common/text.ts';

/** A reply must hold it. */
const WHOLE_SQL_BYTES = 30_000;
const BRIEF_CHARACTERS = 200;

/** What tells a job from others, and lets a query's result be paged or stored later. */
export type JobRequest = {
  /** The dataset. */
  name?: string;
  sql?: string;
  sql_shortened?: true;
  explain?: true;
  offset?: number;
};

/** `args` are as the caller gave them. */
export function requestOf(args: unknown): JobRequest {
  const { name, new_name, sql, explain, offset } = isObject(args) ? args : {};
  const dataset = name ?? new_name;
  const request: JobRequest = {
    ...(typeof dataset === 'string' && { name: shorten(dataset, BRIEF_CHARACTERS) }),
    ...(typeof sql === 'string' && { sql }),
    ...(String(explain) === 'true' && { explain: true }),
    ...(Number(offset) > 0 && { offset: Number(offset) }),
  };
  return jsonBytes(request) > WHOLE_SQL_BYTES ? inBrief(request) : request;
}

export function inBrief(request: JobRequest): JobRequest {
  const sql = request.sql && shorten(request.sql, BRIEF_CHARACTERS);
  return sql === request.sql ? request : { ...request, sql, sql_shortened: true };
}
