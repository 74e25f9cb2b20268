import type { Session } from '../../relations/session.ts';
import type { QueryRows } from '../rows.ts';
import { openQuery } from './query.ts';

interface Operator {
  name: string;
  children: Operator[];
  extra_info: Record<string, string | string[]>;
}

/** These say where files lie, or repeat the operator's name. */
const UNSHOWN = /^(?:Function|File|Scanning)/;

/** DuckDB keeps the order of the files through these, on any number of threads. */
const KEEPS_ORDER = /^(?:READ_PARQUET|RANGE|GENERATE_SERIES|PROJECTION|FILTER|EMPTY_RESULT)$/;

async function planOf(session: Session, rows: QueryRows): Promise<Operator[]> {
  const { from } = await openQuery(session, rows);
  const [[, json] = []] = await session.rows(`EXPLAIN (FORMAT json) SELECT * FROM ${from}`);
  return JSON.parse(String(json));
}

export async function hasFixedOrder(session: Session, rows: QueryRows): Promise<boolean> {
  const keepsOrder = ({ name, children }: Operator): boolean =>
    KEEPS_ORDER.test(name.trim()) && children.every(keepsOrder);
  return (await planOf(session, rows)).every(keepsOrder);
}

/** The plan as indented lines, which cost a model far fewer tokens than DuckDB's boxes. */
export async function explainQuery(session: Session, rows: QueryRows): Promise<string[]> {
  const linesOf = ({ name, children, extra_info: info }: Operator, depth: number): string[] => {
    const details = Object.entries(info).flatMap(([key, value]) =>
      UNSHOWN.test(key) || value === '' ? [] : `${key}: ${[value].flat().join(', ')}`,
    );
    const line = '  '.repeat(depth) + [name.trim().replace('READ_PARQUET', 'SCAN'), ...details].join(' | ');
    return [line, ...children.flatMap((child) => linesOf(child, depth + 1))];
  };
  return (await planOf(session, rows)).flatMap((operator) => linesOf(operator, 0));
}
