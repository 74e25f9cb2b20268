import { TrinoClient } from '../../src/engines/trino/client.ts';
import { valueJson } from '../../src/engines/trino/values.ts';
import { toColumns } from '../../src/engines/trino/wire.ts';
import { stack } from './backend.ts';

const client = new TrinoClient({ trinoUrl: `http://127.0.0.1:${stack.ports.trino}`, trinoSession: {} });

/** Asks Trino itself, by default as the operator. */
export async function askTrino(sql, user = 'admin') {
  const { columns, data } = await client.all({ sql, user }, new AbortController().signal);
  const typed = toColumns(columns);
  return data.map((row) => row.map((value, index) => valueJson(value, typed[index].type)));
}

/** The states of Cistern's queries whose text holds `marker`. */
export async function statesOf(marker) {
  const sql = `SELECT state FROM system.runtime.queries WHERE "user" <> 'admin' AND strpos(query, '${marker}') > 0`;
  return (await askTrino(sql)).flat();
}
