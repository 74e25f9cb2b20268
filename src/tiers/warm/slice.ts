import type { QuerySettings } from '../../clickhouse/driver.ts';
import { literal, tenantKey } from '../../clickhouse/sql.ts';
import type { Call } from '../../common/call.ts';
import type { TierContext } from '../context.ts';
import type { Filter } from '../filter/filter.ts';

/** What tells one record of a domain from another. */
export interface RecordKey {
  user_id: string;
  id: string;
  session_id: string;
}

export function nameOf({ user_id, id, session_id }: RecordKey): string {
  return JSON.stringify([user_id, id, session_id]);
}

export function among(keys: RecordKey[]): string {
  const tuples = keys.map(({ user_id, id, session_id }) => `(${[user_id, id, session_id].map(literal).join(', ')})`);
  return tuples.length > 0 ? `(user_id, id, session_id) IN (${tuples.join(', ')})` : '0';
}

export function rounded(score: number): number {
  return Number(score.toPrecision(4));
}

/** The records that one search may see, and what ClickHouse has read for it so far. */
export class Slice {
  rowsRead = 0;
  bytesRead = 0;
  readonly context: TierContext;
  readonly call: Call;
  /** Holds for tables of vectors too. */
  readonly scope: string;
  /** A FROM and a WHERE, to which more conditions can be added with AND. */
  source: string;
  /** What the conditions need of every statement. */
  settings: QuerySettings = {};

  constructor(context: TierContext, call: Call, domain: string, user: string | undefined, conditions: string[] = []) {
    this.context = context;
    this.call = call;
    const ofUser = user === undefined ? '' : ` AND user_id = ${literal(user)}`;
    this.scope = `tenant = ${tenantKey(call.tenant)} AND domain = ${literal(domain)}${ofUser}`;
    this.source = `FROM records FINAL WHERE ${[this.scope, ...conditions.map((sql) => `(${sql})`)].join(' AND ')}`;
  }

  /** Those of these records that pass a caller's filter. */
  narrow({ sql, settings }: Filter): void {
    this.source += ` AND ${sql}`;
    this.settings = settings;
  }

  async select<Row>(sql: string, settings?: QuerySettings): Promise<Row[]> {
    const { rows, rowsRead, bytesRead } = await this.context.clickhouse.select<Row>(sql, this.call, {
      ...this.settings,
      ...settings,
    });
    this.rowsRead += rowsRead;
    this.bytesRead += bytesRead;
    return rows;
  }

  /** The ranked records with their `columns`, in the same order. */
  async read<Row>(ranked: (RecordKey & { score: number })[], columns: string): Promise<(Row & Scored)[]> {
    if (ranked.length === 0) return [];
    const sql = `SELECT user_id, id, session_id, ${columns} ${this.source} AND ${among(ranked)}`;
    const found = new Map((await this.select<Row & RecordKey>(sql)).map((row) => [nameOf(row), row]));
    return ranked.flatMap((hit) => {
      const row = found.get(nameOf(hit));
      return row ? [{ ...row, score: rounded(hit.score) }] : [];
    });
  }
}

export type Scored = RecordKey & { score: number };
