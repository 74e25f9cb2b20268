import type { Call, Caller } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { newId } from '../../common/ids.ts';
import { sourcesOf } from '../../registry/erasures.ts';
import { addTransfer, findTicket } from '../../registry/transfers.ts';
import type { WriteContext } from '../context.ts';

export const STREAMS_PATH = '/streams/';

/** GET reads rows, and PUT sends them. */
export type Direction = 'GET' | 'PUT';

export interface Ticket<Request> {
  id: string;
  /** Whoever holds the ticket acts as the caller that asked for it. */
  caller: Caller;
  request: Request;
}

export type IssuedTicket = { stream_url: string; flight_uri: string; transport: string; expires_in_seconds: number };

/** A ticket is the path of a signed link, so HTTP and Flight take the same one. */
export async function issueTicket(
  { settings, registry, links }: WriteContext,
  direction: Direction,
  request: unknown,
  call: Call,
): Promise<{ issued: IssuedTicket; base64: string }> {
  const id = newId();
  const url = links.sign(direction, STREAMS_PATH + id, settings.linkSeconds);
  const ticket = {
    id,
    kind: 'ticket' as const,
    key: '',
    datasetIds: sourcesOf(call),
    details: { caller: call.caller, request },
    expiresAt: Date.now() + (settings.linkSeconds + 1) * 1000,
  };
  await registry.write(call, (tx) => addTransfer(tx, call.tenant.id, ticket));
  const issued = {
    stream_url: url,
    flight_uri: links.flightUri,
    transport: new URL(links.flightUri).protocol.slice(0, -1),
    expires_in_seconds: settings.linkSeconds,
  };
  return { issued, base64: Buffer.from(url.slice(links.baseUrl.length)).toString('base64') };
}

export async function redeemTicket<Request>(
  { registry, links }: WriteContext,
  direction: Direction,
  text: string,
): Promise<Ticket<Request>> {
  const [path = '', query] = text.split('?', 2);
  links.verify(direction, path, Object.fromEntries(new URLSearchParams(query)));
  const id = path.slice(STREAMS_PATH.length);
  const details = await findTicket(registry.db, id).catch((error: unknown) => Promise.reject(registry.explain(error)));
  if (!details) throw spentTicket();
  return { id, ...(details as Omit<Ticket<Request>, 'id'>) };
}

export function spentTicket(): CisternError {
  return new CisternError(
    'not_found',
    'This ticket has been used, has expired, or was ended by an erasure.',
    'Call the tool for a new one.',
  );
}
