import type { FastifyReply, FastifyRequest } from 'fastify';
import type { CisternError } from '../common/errors.ts';
import type { Caller, Identify } from '../identity/caller.ts';
import type { Services } from '../services.ts';
import type { Calls } from '../tools/calls.ts';
import type { Gateway } from '../tools/gateway.ts';
import type { Streams } from '../tools/streams.ts';
import type { Toolset } from '../tools/tool.ts';
import type { Toolbox } from '../tools/toolbox.ts';

declare module 'fastify' {
  interface FastifyContextConfig {
    anonymous?: boolean;
    operator?: boolean;
    /** For a route whose protocol has an error model of its own. It may also change the status. */
    presentError?(error: CisternError, reply: FastifyReply): object | string;
  }
  interface FastifyRequest {
    /** Set on every route that is not anonymous. */
    caller: Caller;
  }
}

/** The options of a route that asks for no identity. Every other route does. */
export const ANONYMOUS = { config: { anonymous: true } };

/** The options of a route that is for no tenant, but for the operator. */
export const OPERATOR_ONLY = { config: { anonymous: true, operator: true } };

/** The operator's layer provides these, and the routes may not import it. */
export interface Backups {
  list(): Promise<object[]>;
  take(): Promise<object>;
  /** Writes a tier table into the data folder, for a `cistern backup` that runs beside the server. */
  handOver(request: unknown, signal: AbortSignal): Promise<void>;
}

/** What the routes are built on. */
export interface HttpContext {
  backups: Backups;
  services: Services;
  calls: Calls;
  toolbox: Toolbox;
  streams: Streams;
  identify: Identify;
}

/** Aborts when the connection closes before the reply is whole. */
export function callerGone({ raw }: FastifyReply): AbortSignal {
  const controller = new AbortController();
  if (raw.destroyed) controller.abort();
  raw.once('close', () => raw.writableFinished || controller.abort());
  return controller.signal;
}

export function gatewayFor(
  { toolbox }: HttpContext,
  request: FastifyRequest,
  reply: FastifyReply,
  toolsets?: Toolset[],
): Gateway {
  return toolbox.gateway(request.caller, callerGone(reply), request.id, toolsets);
}
