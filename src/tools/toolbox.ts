import { checkScope, hasScope, narrow } from '../common/access.ts';
import type { Call, Progress, Scope } from '../common/call.ts';
import { DIALECT_NAMES } from '../common/dialect.ts';
import { sha256 } from '../common/ids.ts';
import { isObject } from '../common/is-object.ts';
import { readChart } from '../datasets/charts/chart.ts';
import { rerunIfErased } from '../datasets/erasure/rerun.ts';
import type { Caller } from '../identity/caller.ts';
import type { Jobs } from '../jobs/jobs.ts';
import { type JobRequest, requestOf } from '../jobs/request.ts';
import { Turnstile } from '../oversight/limits.ts';
import { noteSource } from '../registry/erasures.ts';
import { findReply } from '../registry/receipts.ts';
import type { Services } from '../services.ts';
import { parseArguments, refusalsOf } from './arguments.ts';
import type { AuditedWork, Calls } from './calls.ts';
import { CHECK_JOB } from './datasets/history.ts';
import { replyDespite } from './first-reply.ts';
import { type CallOptions, type Gateway, type ListedTool, noSuchTool, type Offer } from './gateway.ts';
import { instructionsFor } from './instructions.ts';
import { listTool } from './listing.ts';
import { checkPermitted } from './policy.ts';
import { TOOLS } from './table.ts';
import { type Arguments, isWrite, type Reply, type Tool, type Toolset } from './tool.ts';

type Request = Pick<AuditedWork, 'caller' | 'requestId' | 'tool' | 'args' | 'polling'>;

/** The tools that this server offers. Every call of one, by any route, goes through here. */
export class Toolbox {
  readonly #services: Services;
  readonly #calls: Calls;
  readonly #jobs: Jobs;
  readonly #turnstile: Turnstile;
  readonly #tools = new Map<string, { tool: Tool; listed: ListedTool }>();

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
    for (const tool of toolsOf(toolsets)) {
      this.#tools.set(tool.name, { tool, listed: listTool(tool, dialectName) });
    }
  }

  /** `gone` aborts when the caller's connection closes. `toolsets` shortens the list of tools, and guards nothing. */
  gateway(caller: Caller, gone: AbortSignal, requestId: string, toolsets?: readonly Toolset[]): Gateway {
    return {
      describe: async () => this.#offer(caller, toolsets),
      call: (tool, args, _, { only, polling, ...options } = {}) =>
        this.#call({ caller: narrow(caller, only), requestId, tool, args, polling }, gone, options),
      readChart: (id) => readChart(this.#services, caller, id),
    };
  }

  get closing(): boolean {
    return this.#calls.closing;
  }

  lacksScope(caller: Caller, name: string, args: unknown): boolean {
    const tool = this.#tools.get(name)?.tool;
    return tool !== undefined && !hasScope(caller, scopeFor(tool, args));
  }

  #offer(caller: Caller, wanted?: readonly Toolset[]): Offer {
    const { settings, engine } = this.#services;
    const toolsets = settings.toolsets.filter((toolset) => wanted?.includes(toolset) ?? true);
    const served = [...new Set(toolsOf(toolsets))].map(({ name }) => this.#find(name).listed);
    const beyond = served.map(({ name }) => name).filter((name) => this.lacksScope(caller, name, {}));
    return {
      tenant: caller.tenant,
      subject: caller.subject,
      scope: caller.scope,
      instructions: instructionsFor(toolsets, DIALECT_NAMES[engine.dialect], beyond),
      toolsets,
      tools: served.filter(({ name }) => !beyond.includes(name)),
      beyond_scope: beyond,
    };
  }

  #call(request: Request, gone: AbortSignal, { report: tell, jobAfterSeconds }: CallOptions): Promise<Reply> {
    const { tool: name, args } = request;
    const tool = this.#tools.get(name)?.tool;
    const audit: AuditedWork['audit'] = (failed) => this.#audited(request, failed);
    const writes = !tool || isWrite(tool.effect);
    // An erasure's job must not keep the name that it erases.
    const asked = (): JobRequest => (tool?.policy.erases ? {} : requestOf(args));
    return this.#jobs.run({ tool: name, writes, request: asked, afterSeconds: jobAfterSeconds }, gone, (job) =>
      this.#calls.run({ ...request, audit, known: tool !== undefined }, job.signal, (call) => {
        if (name !== CHECK_JOB.name) job.started(call);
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
    if (tool.policy.queues) await this.#turnstile.enter(call);
    if (typeof key !== 'string') return this.#run(tool, args, call);

    // A narrowed caller must not be handed the reply that a wider one got.
    const owned = call.caller.datasets ? JSON.stringify([key, call.caller.datasets]) : key;
    const keyed = { ...call, receipt: { key: sha256(owned), request: sha256(JSON.stringify([name, args])) } };
    const { db } = this.#services.registry;
    const reply =
      (await findReply<Reply>(db, keyed)) ??
      (await this.#run(tool, args, keyed).catch((error: unknown) => replyDespite<Reply>(error, db, keyed)));
    return tool.policy.erases ? tool.policy.erases.replay(reply, args) : reply;
  }

  #run(tool: Tool, args: Arguments, call: Call): Promise<Reply> {
    const [reads, { disk }] = [!isWrite(tool.effect), this.#services];
    return rerunIfErased(this.#services, call, async (attempt) => {
      if (reads) for (const table of tool.policy.tiers(args)) noteSource(attempt, table);
      if (tool.policy.needsRoom) disk.checkRoom();
      else attempt.defer(disk.borrow('half'));
      const reply = await tool.run(this.#services, args, attempt);
      // An erasure may have come too late to stop the work, but not too late to keep its rows from the caller.
      if (reads) attempt.signal.throwIfAborted();
      return reply;
    });
  }

  #audited({ tool: name, args: given }: Request, failed: boolean): ReturnType<AuditedWork['audit']> {
    const found = this.#tools.get(name);
    if (!found) return { policy: {} };
    const { tool, listed } = found;
    const { audit, erases } = tool.policy;
    if (failed) {
      // A refused value can be any text, such as a file's name for a dataset's, and no erasure would find it.
      const isRefused = refusalsOf(tool, listed, given);
      return { policy: Object.fromEntries(Object.entries(audit).filter(([argument]) => !isRefused(argument))) };
    }
    if (!erases) return { policy: audit };
    const { idempotency_key: _, ...args } = parseArguments(tool, listed, given);
    return { policy: audit, erased: erases.what(args) };
  }

  #find(name: string): { tool: Tool; listed: ListedTool } {
    const found = this.#tools.get(name);
    if (found) return found;
    throw noSuchTool(name, [...this.#tools.keys()]);
  }
}

function toolsOf(toolsets: readonly Toolset[]): Tool[] {
  return [...toolsets.flatMap((toolset): Tool[] => TOOLS[toolset]), CHECK_JOB];
}

function scopeFor({ policy }: Tool, given: unknown): Scope {
  return policy.scope(isObject(given) ? given : {});
}
