import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Services } from '../datasets/services.ts';
import type { Identify } from '../identity/caller.ts';
import type { Gateway } from '../tools/gateway.ts';
import type { Toolbox } from '../tools/toolbox.ts';

/** What the routes are built on. */
export interface HttpContext {
  services: Services;
  toolbox: Toolbox;
  identify: Identify;
}

/** Aborts when the connection closes before the reply is whole. */
export function callerGone({ raw }: FastifyReply): AbortSignal {
  const controller = new AbortController();
  if (raw.destroyed) controller.abort();
  raw.once('close', () => raw.writableFinished || controller.abort());
  return controller.signal;
}

export async function gatewayFor(
  { toolbox, identify }: HttpContext,
  request: FastifyRequest,
  reply: FastifyReply,
): Promise<Gateway> {
  return toolbox.gateway(await identify(request.raw), callerGone(reply));
}
