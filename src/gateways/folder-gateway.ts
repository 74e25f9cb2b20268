import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { takesKey } from '../client/write.ts';
import { CisternError, type ErrorCode } from '../common/errors.ts';
import { isObject } from '../common/is-object.ts';
import type { Drawing } from '../datasets/charts/chart.ts';
import { findOwner, type Owner } from '../folder/ownership.ts';
import { readConnections } from '../settings/connections.ts';
import type { Settings } from '../settings/settings.ts';
import { lendConnections } from '../sources/connection/lent.ts';
import type { CallOptions, Gateway } from '../tools/gateway.ts';
import { ConnectionError, cancelled } from './errors.ts';
import { type Description, HttpGateway, type ToolResult } from './http-gateway.ts';
import { type OwnServer, tryStartServer } from './own-folder.ts';

/** How long the folder may stay locked by a process that is starting or closing. */
const HANDOVER_WAIT_MS = 60_000;
const RETRY_MS = 100;
/** A dying owner drops its connections a moment before its locks. */
const RECONNECTS = 5;

/** What a call can end in because its server went away, and not through any fault of its own. */
const INTERRUPTIONS = new Set<ErrorCode>(['unavailable', 'cancelled', 'outcome_unknown', 'internal']);

interface Route {
  owner: Owner;
  gateway: HttpGateway;
}

/** The tools of a data folder: calls go to whichever process owns it, and this one takes over when none does. */
export class FolderGateway implements Gateway {
  readonly #settings: Settings;
  readonly #tenant: string | undefined;
  #route: Route | undefined;
  #takeover: Promise<void> | undefined;
  #server: OwnServer | undefined;
  #closed = false;
  readonly #takeBack: (() => void) | undefined;

  constructor(settings: Settings, tenant: string | undefined) {
    this.#settings = settings;
    this.#tenant = tenant;
    if (settings.connect.length > 0)
      this.#takeBack = lendConnections(settings.dataDir, readConnections({ ...settings, connectionsFile: undefined }));
  }

  /** The address of this process's own server, if it became the owner. */
  get ownUrl(): string | undefined {
    return this.#server?.url;
  }

  describe(signal?: AbortSignal): Promise<Description> {
    return this.#forward((gateway) => gateway.describe(signal), signal);
  }

  call(name: string, args: unknown, signal?: AbortSignal, options?: CallOptions): Promise<ToolResult> {
    const key = randomUUID();
    return this.#forward(async (gateway) => {
      const tool = (await gateway.describe(signal)).tools.find((listed) => listed.name === name);
      // With one key on every attempt, a write that landed just before its owner died is not repeated.
      const needsKey = isObject(args) && (args.idempotency_key ?? '') === '' && tool && takesKey(tool);
      return gateway.call(name, needsKey ? { ...args, idempotency_key: key } : args, signal, options);
    }, signal);
  }

  readChart(id: string, signal?: AbortSignal): Promise<Drawing> {
    return this.#forward((gateway) => gateway.readChart(id, signal), signal);
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#takeBack?.();
    await Promise.allSettled([this.#takeover]);
    await this.#server?.close();
  }

  async #forward<Result>(send: (gateway: HttpGateway) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    for (let reconnects = 0; ; ) {
      const { owner, gateway } = await this.#findRoute(signal);
      try {
        return await send(gateway);
      } catch (error) {
        if (signal?.aborted || !(error instanceof CisternError) || !INTERRUPTIONS.has(error.code)) throw error;
        await sleep(RETRY_MS);
        const ownerLeft = !isSameOwner(owner, await findOwner(this.#settings.dataDir));
        if (!ownerLeft && !(error instanceof ConnectionError && reconnects++ < RECONNECTS)) throw error;
      }
    }
  }

  /** Asked before every request, because the port of an owner that has gone may belong to another server by now. */
  async #findRoute(signal: AbortSignal | undefined): Promise<Route> {
    const { dataDir, tenantHeader, proxySecret, toolsets } = this.#settings;
    const deadline = Date.now() + HANDOVER_WAIT_MS;
    for (;;) {
      const owner = await findOwner(dataDir);
      if (signal?.aborted || this.#closed) throw cancelled();
      if (owner) {
        if (!this.#route || !isSameOwner(this.#route.owner, owner)) {
          const caller = { tenant: this.#tenant, tenantHeader, proxySecret };
          this.#route = { owner, gateway: new HttpGateway(owner.url, caller, toolsets) };
        }
        return this.#route;
      }
      if (Date.now() > deadline) throw folderStuck(dataDir);
      this.#takeover ??= this.#takeOver().finally(() => {
        this.#takeover = undefined;
      });
      await this.#takeover;
    }
  }

  async #takeOver(): Promise<void> {
    // Still serving, yet not found: the folder was removed or moved from under this process.
    await this.#server?.close();
    this.#server = undefined;
    this.#server = await tryStartServer(this.#settings, { anyPort: true });
    if (!this.#server) await sleep(RETRY_MS);
  }
}

function isSameOwner(known: Owner, found: Owner | undefined): boolean {
  return known.pid === found?.pid && known.url === found.url;
}

function folderStuck(dataDir: string): CisternError {
  return new CisternError(
    'unavailable',
    `Another Cistern process holds the data folder ${dataDir}, but does not serve it.`,
    'Stop that process and try again. This also happens when a folder is moved while Cistern runs.',
  );
}
