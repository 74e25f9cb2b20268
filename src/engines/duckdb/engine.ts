import { createRequire } from 'node:module';
import type { Clickhouse } from '../../clickhouse/clickhouse.ts';
import type { Call } from '../../common/call.ts';
import type { FirstPage, Page, Spooling, Window } from '../../formats/preview/page.ts';
import type { SqlFacts } from '../../guard/facts.ts';
import { newSchema, type Schema } from '../../schema/fields.ts';
import type { DataFile } from '../../schema/table.ts';
import type { Column } from '../../schema/types.ts';
import type { QueryRows } from '../../workers/rows.ts';
import type { Workers } from '../../workers/workers.ts';
import { type BoundQuery, type Engine, type StoredTable, writtenName } from '../engine.ts';
import { fetchSlice } from './slice.ts';
import { spellingsIn } from './spellings.ts';

export class DuckdbEngine implements Engine {
  readonly dialect = 'duckdb';
  readonly #workers: Workers;
  readonly #clickhouse: Clickhouse;

  constructor(workers: Workers, clickhouse: Clickhouse) {
    this.#clickhouse = clickhouse;
    this.#workers = workers;
  }

  readFacts(sql: string, call: Call): Promise<SqlFacts> {
    return this.#workers.run('readFacts', { sql }, call);
  }

  async firstPage(query: BoundQuery, limit: number, spooling: Spooling | undefined, call: Call): Promise<FirstPage> {
    return this.#workers.run('firstPage', { rows: await this.rows(query, call), limit, spooling }, call);
  }

  async pageInFixedOrder(query: BoundQuery, window: Window, call: Call): Promise<Page | undefined> {
    return this.#workers.run('pageInFixedOrder', { rows: await this.rows(query, call), window }, call);
  }

  async explain(query: BoundQuery, call: Call): Promise<string[]> {
    return this.#workers.run('explain', { rows: await this.rows(query, call) }, call);
  }

  async columnsOf(query: BoundQuery, otherColumns: (Column[] | undefined)[], call: Call): Promise<Column[]> {
    const tables = query.tables.map(({ request, table }, index) => {
      const { columns } = newSchema(otherColumns[index] ?? table.columns);
      return { request, table: { kind: 'stored' as const, columns, files: [], metadataUri: '' } };
    });
    const [rows, directory] = [await this.rows({ ...query, tables }, call), await this.#workers.stagingFolder(call)];
    return this.#workers.run('columnsOf', { rows, directory }, call);
  }

  async rows({ sql, facts, tables }: BoundQuery, call: Call): Promise<QueryRows> {
    const spellings = spellingsIn(facts);
    const views = await Promise.all(
      tables.map(async ({ request, table }) => {
        const local = await (table.kind === 'live'
          ? fetchSlice(this.#clickhouse, table, facts.needs, await this.#workers.stagingFolder(call), call)
          : this.#workers.localTable(table, call));
        const names = [...(spellings.get(writtenName(request)) ?? [])];
        return names.map((name) => ({ schema: request.schema, name, table: local }));
      }),
    );
    return { kind: 'query', sql, views: views.flat() };
  }

  async openFiles({ columns }: Schema, files: DataFile[]): Promise<StoredTable> {
    return { kind: 'stored', columns, files, metadataUri: '' };
  }

  async describe(): Promise<{ version: string; nodes: number }> {
    await this.check();
    return { version: createRequire(import.meta.url)('@duckdb/node-api/package.json').version, nodes: 1 };
  }

  check(): Promise<void> {
    return this.#workers.check();
  }

  /** The workers also serve imports and exports, so whoever started them ends them. */
  async close(): Promise<void> {}
}
