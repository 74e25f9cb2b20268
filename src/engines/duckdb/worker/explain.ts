import type { QueryRows } from '../rows.ts';
import { openQuery } from './query.ts';
import type { Session } from './session.ts';

interface Operator {
  name: string;
  children: Operator[];
  extra_info: Record<string, string | string[]>;
}

/** These say where files lie, or repeat the operator's name. */
const UNSHOWN = /^(?:Function|File|Scanning)/;

/** The plan as indented lines, which cost a model far fewer tokens than DuckDB's boxes. */
export async function explainQuery(session: Session, rows: QueryRows): Promise<string[]> {
  const { from } = await openQuery(session, rows);
  const [[, json] = []] = await session.rows(`EXPLAIN (FORMAT json) SELECT * FROM ${from}`);
  const linesOf = ({ name, children, extra_info: info }: Operator, depth: number): string[] => {
    const details = Object.entries(info).flatMap(([key, value]) =>
      UNSHOWN.test(key) || value === '' ? [] : `${key}: ${[value].flat().join(', ')}`,
    );
    const line = '  '.repeat(depth) + [name.trim().replace('READ_PARQUET', 'SCAN'), ...details].join(' | ');
    return [line, ...children.flatMap((child) => linesOf(child, depth + 1))];
  };
  return (JSON.parse(String(json)) as Operator[]).flatMap((operator) => linesOf(operator, 0));
}
