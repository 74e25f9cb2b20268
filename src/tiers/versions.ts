/** Of two rows with one key, the one with the higher version stays. */

import { literal } from '../clickhouse/sql.ts';
import { rowBytesSql } from '../clickhouse/usage.ts';
import type { Call } from '../common/call.ts';
import { takeWithin } from '../common/json.ts';
import type { TierContext } from './context.ts';
import { inDomain } from './scope.ts';

const KEYS = { records: ['user_id', 'id'], entities: ['id'], edges: ['src', 'dst', 'relation'] } as const;

/** With every character escaped, these still fit in a statement. */
const KEY_BYTES = 2 ** 21;

export type KeyedTable = keyof typeof KEYS;

interface Keys {
  table: KeyedTable;
  domain: string;
  /** From `keyOf`. */
  keys: string[];
}

export interface Replacing {
  /** For the new rows. */
  version: number;
  /** How many stored rows they replace, by the version of those. */
  replaced: Map<number, number>;
}

export function clockVersion(): number {
  return Date.now() * 1000;
}

export function keyOf(table: KeyedTable, row: object): string {
  return JSON.stringify(KEYS[table].map((column) => ((row as Record<string, string>)[column] ?? '').toWellFormed()));
}

/** The stored rows are asked, because the clock of the replica that wrote them may be ahead of this one. */
export async function prepareToReplace({ clickhouse }: TierContext, target: Keys, call: Call): Promise<Replacing> {
  const replaced = new Map<number, number>();
  for (const where of conditionsFor(target, call)) {
    const { rows } = await clickhouse.select<{ latest: number; count: number }>(
      `SELECT latest, count() AS count FROM (
         SELECT max(version) AS latest FROM ${target.table} WHERE ${where} GROUP BY ${KEYS[target.table].join(', ')}
       ) GROUP BY latest`,
      call,
    );
    for (const { latest, count } of rows) replaced.set(latest, (replaced.get(latest) ?? 0) + count);
  }
  return { version: [...replaced.keys()].reduce((next, old) => Math.max(next, old + 1), clockVersion()), replaced };
}

/** The room that rows with these keys would free. With a `version`, a stored row that wins over it frees none. */
export async function replacedBytes(
  { clickhouse }: TierContext,
  { version, ...target }: Keys & { version?: number },
  call: Call,
): Promise<number> {
  const loses = version === undefined ? 'true' : `version < ${version}`;
  // A message may have the id of a fact, and is never replaced.
  const replaceable = target.table === 'records' ? `${loses} AND session_id = ''` : loses;
  let bytes = 0;
  for (const where of conditionsFor(target, call)) {
    const sql = `SELECT sumIf(${rowBytesSql(target.table)}, ${replaceable}) AS bytes FROM ${target.table} FINAL WHERE ${where}`;
    bytes += (await clickhouse.select<{ bytes: number }>(sql, call)).rows[0]?.bytes ?? 0;
  }
  return bytes;
}

/** Each finds the stored rows of as many keys as fit in a statement. */
function* conditionsFor({ table, domain, keys }: Keys, call: Call): Iterable<string> {
  const parts = KEYS[table].map((_, at) => `wanted[${at + 1}]`).join(', ');
  for (let rest = [...new Set(keys)]; rest.length > 0; ) {
    const some = takeWithin(rest, KEY_BYTES);
    rest = rest.slice(some.length);
    // One string is parsed many times faster than a list of as many keys.
    const wanted = `arrayJoin(JSONExtract(${literal(`[${some.join(',')}]`)}, 'Array(Array(String))')) AS wanted`;
    yield `${inDomain(call, domain)} AND (${KEYS[table].join(', ')}) IN (SELECT ${parts} FROM (SELECT ${wanted}))`;
  }
}
