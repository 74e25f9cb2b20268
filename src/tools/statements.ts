import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import pMap from 'p-map';
import { hasScope } from '../common/access.ts';
import type { Call, Caller } from '../common/call.ts';
import type { Dialect } from '../common/dialect.ts';
import { CisternError, MissingScope } from '../common/errors.ts';
import { planQuery, preparedNames, type QueryShape } from '../datasets/read/plan.ts';
import { columnsOfTable, listTables } from '../datasets/read/tables.ts';
import { frameStream, type IpcMessage } from '../formats/arrow/framing.ts';
import { type Parameter, SqlTemplate } from '../guard/parameters.ts';
import { withNames } from '../schema/names.ts';
import type { Column } from '../schema/types.ts';
import type { Services } from '../services.ts';
import type { Calls } from './calls.ts';
import { Cancels } from './cancels.ts';
import type { SendMessages, Streams } from './streams.ts';

/** BI tools want every table in a schema. */
export const OWN_SCHEMA = 'datasets';
const CANCEL_SESSION = 'flight';

export interface SqlClient {
  caller: Caller;
  requestId: string;
  /** Aborts when it drops the call. */
  gone: AbortSignal;
}

export interface SqlStatement {
  sql: string;
  values?: Parameter[];
}

export interface SqlTable {
  schema: string;
  name: string;
  columns?: Column[];
}

/** What Flight SQL asks of Cistern. Each is a call like a tool's, and needs nothing that an earlier one left here. */
export class Statements {
  readonly #services: Services;
  readonly #calls: Calls;
  readonly #streams: Streams;
  readonly #cancels: Cancels;

  constructor(services: Services, calls: Calls, streams: Streams) {
    this.#services = services;
    this.#calls = calls;
    this.#streams = streams;
    this.#cancels = new Cancels(services);
  }

  get dialect(): Dialect {
    return this.#services.engine.dialect;
  }

  plan(client: SqlClient, { sql, values }: SqlStatement): Promise<QueryShape> {
    return this.#run(client, 'flight_plan', { sql }, async (queued) => {
      const call = await this.#streams.takeTurn(queued);
      const { names, ...query } = values ? await this.#bound({ sql, values }, call) : { sql, ownSchema: OWN_SCHEMA };
      const { columns, parameters } = await planQuery(this.#services, query, call);
      return { columns: columns && withNames(columns, names), parameters };
    });
  }

  /** A worker decodes them, as it does all Arrow that callers send. */
  readParameters(client: SqlClient, messages: IpcMessage[]): Promise<Parameter[]> {
    return this.#run(client, 'flight_bind', {}, async (queued) => {
      const [{ workers }, call] = [this.#services, await this.#streams.takeTurn(queued)];
      const directory = await workers.stagingFolder(call);
      const path = join(directory, 'parameters');
      await writeFile(path, frameStream(messages));
      return workers.run('readParameters', { path, directory }, call);
    });
  }

  /** `id` is what a cancel names. */
  execute(client: SqlClient, statement: SqlStatement, id: string, send: SendMessages): Promise<void> {
    return this.#cancels.run({ caller: client.caller, session: CANCEL_SESSION, id }, (cancelled) => {
      const cancellable = { ...client, gone: AbortSignal.any([client.gone, cancelled]) };
      return this.#run(cancellable, 'flight_query', { sql: statement.sql }, async (queued) => {
        const call = await this.#streams.takeTurn(queued);
        await this.#streams.send(await this.#bound(statement, call), call, send);
      });
    });
  }

  cancel({ caller }: SqlClient, id: string): Promise<void> {
    return this.#cancels.cancel({ caller, session: CANCEL_SESSION, id });
  }

  tables(client: SqlClient, isWanted: (table: SqlTable) => boolean, withColumns = false): Promise<SqlTable[]> {
    return this.#run(client, 'flight_catalog', {}, async (call) => {
      const wanted = (await listTables(this.#services, call))
        // SQL here would find a dataset under such a reference table's name.
        .filter(({ schema }) => schema !== OWN_SCHEMA)
        .map((request) => ({ request, table: { schema: request.schema ?? OWN_SCHEMA, name: request.name } }))
        .filter(({ table }) => isWanted(table));
      if (!withColumns) return wanted.map(({ table }) => table);
      const describe = async ({ request, table }: (typeof wanted)[number]): Promise<SqlTable> => ({
        ...table,
        columns: await columnsOfTable(this.#services, request, call),
      });
      return (await pMap(wanted, describe, { concurrency: 4 })).filter(({ columns }) => columns);
    });
  }

  /** It is a call, so that the audit shows the attempt. */
  refuseWrite(client: SqlClient): Promise<never> {
    return this.#run(client, 'flight_refused', {}, async () => {
      const hint = 'Change rows with update_dataset, and send Arrow with open_ingest_stream.';
      throw new CisternError('forbidden', 'Flight SQL is read-only here.', hint);
    });
  }

  /** Every command begins here. It throws unless the caller could use query_memory, and the audit shows that. */
  async admit(client: SqlClient): Promise<void> {
    const isOffered = this.#services.settings.toolsets.includes('datasets');
    if (isOffered && hasScope(client.caller, 'read')) return;
    await this.#run(client, 'flight_refused', {}, async () => {
      const hint = 'Ask the operator to add datasets to CISTERN_TOOLSETS.';
      throw isOffered ? new MissingScope('read') : new CisternError('forbidden', 'This server offers no SQL.', hint);
    });
  }

  /** The SQL with its values written in, and the names that its columns keep in spite of that. */
  async #bound(
    { sql, values = [] }: SqlStatement,
    call: Call,
  ): Promise<{ sql: string; ownSchema: string; names?: string[] }> {
    const filled = new SqlTemplate(sql).fill(values, this.dialect);
    const query = { sql, ownSchema: OWN_SCHEMA };
    return {
      ...query,
      sql: filled,
      names: values.length > 0 ? await preparedNames(this.#services, query, call) : undefined,
    };
  }

  #run<Result>(
    { caller, requestId, gone }: SqlClient,
    tool: string,
    args: { sql?: string },
    work: (call: Call) => Promise<Result>,
  ): Promise<Result> {
    return this.#calls.run({ caller, requestId, tool, args, audit: () => ({ policy: { sql: 'sql' } }) }, gone, work);
  }
}
