import { dynamicTool, type JSONSchema7, jsonSchema, type ToolSet } from 'ai';
import { toCisternError } from '../common/errors.ts';
import { sha256 } from '../common/ids.ts';
import { isObject } from '../common/is-object.ts';
import { parseExactJson } from '../common/json.ts';
import type { Gateway, ListedTool } from '../tools/gateway.ts';
import type { Reply } from '../tools/tool.ts';
import { callToEnd } from '../tools/wait.ts';
import type { Emit, ToolCall } from './answer.ts';
import { checkKeepsToUser } from './other-users.ts';
import { allowList, type Question } from './question.ts';

/** For programs and operators, done by the analyst itself, or impossible to undo. */
const NEVER_OFFERED = new Set([
  ...['start_large_upload', 'stream_dataset', 'open_ingest_stream', 'read_audit'],
  ...['check_job', 'add_messages', 'list_session_messages', 'forget_memory'],
]);

/** Offered when the question has a user, and only ever about that user. */
const PERSONAL = new Set(['add_memory', 'get_conversation_history']);

/** Arguments that are not the model's to choose. */
const WITHHELD = new Set(['user_id', 'purge', 'idempotency_key']);

/** Parts of a reply that differ between two runs on the same data. */
const INCIDENTAL = new Set(['latency_ms', 'precision', 'cached', 'sql']);

/** What a call showed the model. */
export interface ToolReading {
  tool: string;
  args: Record<string, unknown>;
  digest: string;
}

/** The tools as the model has them for one question, and the record of what it did with them. */
export class Workbench {
  readonly calls: ToolCall[] = [];
  readonly readings: ToolReading[] = [];
  readonly #gateway: Gateway;
  readonly #question: Question;
  readonly #signal: AbortSignal;

  constructor(gateway: Gateway, question: Question, signal: AbortSignal) {
    this.#gateway = gateway;
    this.#question = question;
    this.#signal = signal;
  }

  get sqlUsed(): string[] {
    return this.calls.flatMap((call) => (call.error || call.arguments.explain ? [] : (call.sql ?? [])));
  }

  offer(listed: ListedTool[], writtenArguments: Map<string, string>, emit: Emit): ToolSet {
    const { user_id, write } = this.#question;
    const offered = listed.filter(({ name, annotations }) => {
      if (PERSONAL.has(name)) return user_id !== undefined;
      return !NEVER_OFFERED.has(name) && (write || annotations?.readOnlyHint);
    });
    const entries = offered.map(({ name, description, inputSchema }) => {
      const execute = (parsed: unknown, { toolCallId }: { toolCallId: string }): Promise<Reply> => {
        const written = writtenArguments.get(toolCallId)?.trim();
        const args = written ? parseExactJson(written) : parsed;
        return this.#record(toolCallId, name, without(WITHHELD, isObject(args) ? args : {}), emit);
      };
      return [name, dynamicTool({ description, inputSchema: jsonSchema(offeredSchema(inputSchema)), execute })];
    });
    return Object.fromEntries(entries);
  }

  /** An error is a reply like any other here: its hint is how the model mends a query. */
  async use(tool: string, args: Record<string, unknown>): Promise<Reply> {
    const { user_id } = this.#question;
    try {
      checkKeepsToUser(this.#question, args);
      return await (PERSONAL.has(tool)
        ? callToEnd(this.#gateway, tool, { ...args, user_id }, this.#signal)
        : callToEnd(this.#gateway, tool, args, this.#signal, { only: allowList(this.#question) }));
    } catch (error) {
      this.#signal.throwIfAborted();
      return { error: toCisternError(error).toJSON() };
    }
  }

  async stillReads({ tool, args, digest }: ToolReading): Promise<boolean> {
    return digestOf(await this.use(tool, args)) === digest;
  }

  async #record(id: string, tool: string, args: Record<string, unknown>, emit: Emit): Promise<Reply> {
    emit({ type: 'tool_call', id, tool, arguments: args });
    const startedAt = performance.now();
    const reply = await this.use(tool, args);
    const sql = args.sql ?? reply.sql;
    const call: ToolCall = {
      id,
      tool,
      arguments: args,
      tier: reply.error ? null : String(reply.tier ?? 'DATASETS'),
      sql: typeof sql === 'string' ? sql : null,
      latency_ms: Math.round((performance.now() - startedAt) * 10) / 10,
      row_count: typeof reply.row_count === 'number' ? reply.row_count : null,
      error: (reply.error as ToolCall['error']) ?? null,
    };
    this.calls.push(call);
    this.readings.push({ tool, args, digest: digestOf(reply) });
    emit({ type: 'tool_result', ...call });
    return reply;
  }
}

function offeredSchema({ properties = {}, required = [], ...schema }: ListedTool['inputSchema']): JSONSchema7 {
  const kept = { properties: without(WITHHELD, properties), required: required.filter((name) => !WITHHELD.has(name)) };
  return { ...schema, ...kept } as JSONSchema7;
}

function digestOf(reply: Reply): string {
  return sha256(JSON.stringify(without(INCIDENTAL, reply)));
}

function without(keys: Set<string>, object: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.has(key)));
}
