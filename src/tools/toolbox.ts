import { checkScope, hasScope, narrow } from '../common/access.ts';
import type { Call, Progress } from '../common/call.ts';
import { DIALECT_NAMES } from '../common/dialect.ts';
import { CisternError } from '../common/errors.ts';
import { sha256 } from '../common/ids.ts';
import { didYouMean, listNames, shorten } from '../common/text.ts';
import { rerunIfErased } from '../datasets/erasure/rerun.ts';
import type { Caller } from '../identity/caller.ts';
import type { Jobs } from '../jobs/jobs.ts';
import { Turnstile } from '../oversight/limits.ts';
import { noteSource } from '../registry/erasures.ts';
import { findReply } from '../registry/receipts.ts';
import type { Services } from '../services.ts';
import { parseArguments } from './arguments.ts';
import type { AuditedWork, Calls } from './calls.ts';
import { CHECK_JOB } from './datasets/history.ts';
import { replyDespite, withErasedName } from './first-reply.ts';
import type { Gateway, ListedTool } from './gateway.ts';
import { instructionsFor } from './instructions.ts';
import { listTool } from './listing.ts';
import { checkPermitted, scopeFor, tablesOf } from './permissions.ts';
import { runWithRoom } from './room.ts';
import { TOOLS } from './table.ts';
import type { Reply, Tool } from './tool.ts';

/** These ask no engine, and must answer while the tenant's turns are all taken. */
const UNQUEUED = new Set(['list_memory', 'inspect_dataset', 'check_job', 'read_audit']);

/** The tools that this server offers. Every call of one, by any route, goes through here. */
export class Toolbox {
  readonly #services: Services;
  readonly #calls: Calls;
  readonly #jobs: Jobs;
  readonly #turnstile: Turnstile;
  readonly #tools = new Map<string, { tool: Tool; listed: ListedTool }>();
  readonly #offer: { instructions: string; tools: ListedTool[] };

  constructor(services: Services, calls: Calls, jobs: Jobs) {
    const { toolsets } = services.settings;
    const dialectName = DIALECT_NAMES[services.engine.dialect];
    this.#services = services;
    this.#calls = calls;
    this.#jobs = jobs;
    this.#turnstile = new Turnstile(services.settings);
    // The erasure goes on to rewrite the audit, and must find this replica's records there.
    services.erasures.listeners.add(() => services.audit.flush());
    services.metrics.gauge(
      'cistern_waiting_calls',
      "Calls behind their tenant's others.",
      () => this.#turnstile.waiting,
    );
    for (const tool of [...toolsets.flatMap((toolset) => TOOLS[toolset]), CHECK_JOB]) {
      this.#tools.set(tool.name, { tool, listed: listTool(tool, dialectName) });
    }
    const tools = [...this.#tools.values()].map(({ listed }) => listed);
    this.#offer = { instructions: instructionsFor(toolsets, dialectName), tools };
  }

  /** `gone` aborts when the caller's connection closes. */
  gateway(caller: Caller, gone: AbortSignal, requestId: string): Gateway {
    return {
      describe: async () => ({ tenant: caller.tenant, ...this.#offer }),
      call: (tool, args, _, { report, only } = {}) =>
        this.#call({ caller: narrow(caller, only), requestId, tool, args }, gone, report),
    };
  }

  get closing(): boolean {
    return this.#calls.closing;
  }

  lacksScope(caller: Caller, name: string, args: unknown): boolean {
    const tool = this.#tools.get(name)?.tool;
    return tool !== undefined && !hasScope(caller, scopeFor(tool, args));
  }

  #call(request: AuditedWork, gone: AbortSignal, tell?: Call['report']): Promise<Reply> {
    const { tool: name, args } = request;
    const tool = this.#tools.get(name)?.tool;
    return this.#jobs.run({ tool: name, writes: tool?.effect !== 'reads' }, gone, (job) =>
      this.#calls.run({ ...request, known: tool !== undefined }, job.signal, (call) => {
        if (tool !== CHECK_JOB) job.started(call);
        const report = (progress: Progress): void => {
          job.report(progress);
          tell?.(progress);
        };
        return this.#invoke(name, args, { ...call, report });
      }),
    );
  }

  async #invoke(name: string, given: unknown, call: Call): Promise<Reply> {
    const { tool, listed } = this.#find(name);
    checkScope(call.caller, scopeFor(tool, given));
    const { idempotency_key: key, ...args } = parseArguments(tool, listed, given);
    checkPermitted(call.caller, tool, args);
    if (!UNQUEUED.has(name)) await this.#turnstile.enter(call);
    if (typeof key !== 'string') return this.#run(tool, args, call);

    // A narrowed caller must not be handed the reply that a wider one got.
    const owned = call.caller.datasets ? JSON.stringify([key, call.caller.datasets]) : key;
    const keyed = { ...call, receipt: { key: sha256(owned), request: sha256(JSON.stringify([name, args])) } };
    const { db } = this.#services.registry;
    const reply =
      (await findReply<Reply>(db, keyed)) ??
      (await this.#run(tool, args, keyed).catch((error: unknown) => replyDespite<Reply>(error, db, keyed)));
    return withErasedName(reply, args);
  }

  #run(tool: Tool, args: Record<string, unknown>, call: Call): Promise<Reply> {
    const reads = tool.effect === 'reads';
    return rerunIfErased(this.#services, call, async (attempt) => {
      if (reads) for (const table of tablesOf(tool, args)) noteSource(attempt, table);
      const reply = await runWithRoom(this.#services, tool, args, attempt);
      // An erasure may have come too late to stop the work, but not too late to keep its rows from the caller.
      if (reads) attempt.signal.throwIfAborted();
      return reply;
    });
  }

  #find(name: string): { tool: Tool; listed: ListedTool } {
    const found = this.#tools.get(name);
    if (found) return found;
    const names = [...this.#tools.keys()];
    const hint = `${didYouMean(name, names)}The tools are ${listNames(names, 40)}.`;
    throw new CisternError('not_found', `There is no tool "${shorten(name, 100)}".`, hint);
  }
}
