import type { Call } from '../../common/call.ts';
import type { SqlFacts } from '../../guard/facts.ts';
import { TrinoParser } from '../../guard/trino/parser.ts';
import { addSlots } from '../../registry/query-slots.ts';
import { KEYS } from '../../store/keys.ts';
import type { Rows } from '../duckdb/rows.ts';
import type { BoundQuery, Engine, FirstPage, Spooling, StoredResult } from '../engine.ts';
import { TrinoClient, type TrinoSettings } from './client.ts';
import { createTable, type Lake } from './create-table.ts';
import { firstPage } from './preview.ts';
import { SlotQuery } from './slot-query.ts';
import { type Slot, Slots } from './slots.ts';

export class TrinoEngine implements Engine {
  readonly dialect = 'trino';
  readonly #client: TrinoClient;
  readonly #parser = new TrinoParser();
  readonly #slots: Slots;
  readonly #lake: Lake;

  private constructor(client: TrinoClient, lake: Lake) {
    this.#client = client;
    this.#slots = new Slots(lake.db);
    this.#lake = lake;
  }

  static async open(settings: TrinoSettings, lake: Lake): Promise<TrinoEngine> {
    await addSlots(lake.db);
    return new TrinoEngine(new TrinoClient(settings), lake);
  }

  readFacts(sql: string, call: Call): Promise<SqlFacts> {
    return this.#parser.readFacts(sql, call.signal, call.tenant.id);
  }

  firstPage(query: BoundQuery, limit: number, spooling: Spooling | undefined, call: Call): Promise<FirstPage> {
    return this.#inSlot(query, call, (bound) => firstPage(bound, query.sql, limit, spooling));
  }

  explain(query: BoundQuery, call: Call): Promise<string[]> {
    return this.#inSlot(query, call, async (bound) => {
      let plan = '';
      for await (const { data } of bound.run({ before: 'EXPLAIN' })) plan += data.flat().join('\n');
      return bound
        .unbind(plan)
        .split('\n')
        .filter((line) => line.trim() !== '');
    });
  }

  async rows(query: BoundQuery, call: Call): Promise<Rows> {
    return (await this.store(query, KEYS.results(call.tenant.id), call)).fetch();
  }

  store(query: BoundQuery, folder: string, call: Call): Promise<StoredResult> {
    return this.#inSlot(query, call, (bound, slot) =>
      createTable(this.#lake, { query: bound, slot, ordered: query.facts.ordered, folder }, call),
    );
  }

  async describe(): Promise<{ version: string; nodes: number }> {
    const [{ nodeVersion }, workers] = await Promise.all([this.#client.info(), this.#client.workers()]);
    return { version: nodeVersion.version, nodes: workers.length + 1 };
  }

  async check(): Promise<void> {
    const [{ starting }] = await Promise.all([this.#client.info(), this.#lake.workers.check()]);
    if (starting) throw new Error('Trino is still starting.');
  }

  async close(): Promise<void> {
    this.#client.close();
    await this.#parser.close();
  }

  #inSlot<Result>(
    query: BoundQuery,
    call: Call,
    work: (bound: SlotQuery, slot: Slot) => Promise<Result>,
  ): Promise<Result> {
    const locations = query.tables.map(({ state }) => ('database' in state ? undefined : state.metadataUri));
    return this.#slots.use(locations, call, (slot) => work(new SlotQuery(this.#client, query, slot, call), slot));
  }
}
