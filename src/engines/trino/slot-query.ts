import type { Call } from '../../common/call.ts';
import type { TableRequest } from '../../guard/policy.ts';
import { scanSql, syntaxOf } from '../../guard/tokens.ts';
import { locateInOriginal, type Subquery, spliceTables } from '../../guard/trino/splice.ts';
import { CATALOG_NAME } from '../../registry/iceberg-catalog.ts';
import { type BoundQuery, writtenName } from '../engine.ts';
import type { Batch, TrinoClient, TrinoStatement } from './client.ts';
import { explainFailure, QueryFailure } from './errors.ts';
import type { Inputs } from './inputs.ts';
import { liveSubquery } from './live-table.ts';
import type { Slot } from './slots.ts';
import { type TrinoColumn, type TrinoType, toColumns, type WireColumn } from './wire.ts';

/** Text around a caller's query. */
export interface Wrapping {
  /** One line. */
  before?: string;
  after?: string;
  writes?: boolean;
  session?: TrinoStatement['session'];
}

/** A caller's query with its tables bound in a slot. Results and errors come back in the caller's names. */
export class SlotQuery {
  readonly inputs: Inputs;
  readonly #client: TrinoClient;
  readonly #query: BoundQuery;
  readonly #slot: Slot;
  readonly #call: Call;

  constructor(client: TrinoClient, query: BoundQuery, inputs: Inputs, slot: Slot, call: Call) {
    this.inputs = inputs;
    this.#client = client;
    this.#query = query;
    this.#slot = slot;
    this.#call = call;
  }

  /** Selects from the query as `c0`, `c1` and so on, since its own names may be missing or repeated. */
  select(expressions: string[], width: number, lead = ''): Wrapping {
    const aliases = Array.from({ length: width }, (_, index) => `c${index}`);
    return {
      before: `${lead}SELECT ${expressions.join(', ')} FROM (`,
      after: `) AS result(${aliases.join(', ')})`,
      // Trino otherwise drops the ORDER BY of a subquery.
      session: this.#query.facts.ordered ? { skip_redundant_sort: 'false' } : {},
    };
  }

  async *run({ before = '', after = '', writes, session }: Wrapping): AsyncGenerator<Batch> {
    const { sql, facts } = this.#query;
    const text = spliceTables(sql, facts, this.#boundName, this.inputs.standIns.of);
    const user = writes ? this.#slot.writer : this.#slot.reader;
    try {
      yield* this.#client.run(
        { sql: `${before}\n${text}\n${after}`, user, session, report: this.#call.report },
        this.#call.signal,
      );
    } catch (error) {
      if (!(error instanceof QueryFailure)) throw error;
      throw explainFailure(error, {
        columnNames: this.#storedNames(),
        unbind: (message) => this.unbind(message),
        locate: ({ line, column }) =>
          line > 1 && line - 1 <= text.split('\n').length
            ? locateInOriginal(sql, facts, this.#boundName, { line: line - 1, column }, this.inputs.standIns.of)
            : undefined,
      });
    }
  }

  /** Runs to the end, and gives the result's columns. */
  async finish(wrapping: Wrapping): Promise<TrinoColumn[]> {
    let last: WireColumn[] = [];
    for await (const { columns } of this.run(wrapping)) last = columns;
    return this.named(last);
  }

  /** Trino folds stored names to lower case, and shows others as typed. Only an alias keeps the caller's spelling. */
  named(columns: WireColumn[]): TrinoColumn[] {
    const { tokens } = scanSql(this.#query.sql);
    const aliases = new Set(
      tokens.filter((_, at) => syntaxOf(tokens[at - 1]) === 'as').map(({ value }) => value.toLowerCase()),
    );
    const stored = new Map(this.#storedNames().map((name) => [name.toLowerCase(), name]));
    const { standIns, farIsInfinite } = this.inputs;
    const restored = (type: TrinoType): TrinoType => ({
      ...type,
      farIsInfinite,
      parts: type.parts.map((part) => ({ name: part.name && standIns.undo(part.name), type: restored(part.type) })),
    });
    return toColumns(columns).map(({ name, type }) => ({
      name: aliases.has(name.toLowerCase()) ? name : (stored.get(name.toLowerCase()) ?? standIns.undo(name)),
      type: restored(type),
    }));
  }

  readonly #boundName = (wanted: TableRequest): string[] | Subquery => {
    const index = this.#query.tables.findIndex(({ request }) => writtenName(request) === writtenName(wanted));
    const [name = 'unbound', table] = [this.#slot.inputs[index], this.#query.tables[index]?.table];
    return table?.kind === 'live' ? { sql: liveSubquery(table), name } : [CATALOG_NAME, this.#slot.schema, name];
  };

  #storedNames(): string[] {
    return this.#query.tables.flatMap(({ table }) => table.columns.map(({ name }) => name));
  }

  unbind(message: string): string {
    return this.inputs.standIns
      .undo(message)
      .replace(/(?:"?cistern"?[.:])?(?:"?q\d+"?\.)?"?in_[\da-f]{24}_(\d+)"?(?:\$data@\S*\d+\]?)?/g, (bound, index) => {
        const request = this.#query.tables[Number(index)]?.request;
        return request ? writtenName(request) : bound;
      });
  }
}
