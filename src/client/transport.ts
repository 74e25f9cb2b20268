import type { Offer } from '../tools/gateway.ts';
import { ApiError, errorOf, invalid, NoReply, reasonOf } from './errors.ts';
import { exactJson, parseOrNull } from './json.ts';

/** As much of a `Response` as a call needs. */
export interface Answered {
  ok: boolean;
  status: number;
  headers: { get(name: string): string | null };
  text(): Promise<string>;
}

export type FetchFunction<Answer = Response> = (url: string, init: RequestInit) => Promise<Answer>;

/** A server, and how to be known to it. */
export interface Endpoint<Answer = Answered> {
  /** Empty for the server of this page, which may lie under a path prefix. */
  url: string;
  headers?: Record<string, string>;
  /** The bearer token, if there is one. Given one that the server refused, it tries to get another. */
  token?(refused?: string): Promise<string | undefined> | string | undefined;
  fetch: FetchFunction<Answer>;
}

export interface RequestOptions {
  /** Sent as JSON, with POST. */
  body?: unknown;
  /** These win over the endpoint's. */
  headers?: Record<string, string>;
  signal?: AbortSignal;
  /** For the Prefer header. */
  prefer?: string[];
  /** A connection can go silent without closing. */
  timeoutMs?: number;
}

const DESCRIBE_TIMEOUT_MS = 30_000;

/** Takes the address of the server or of its MCP endpoint. */
export function serverUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw invalid(`The URL is not an HTTP address: ${text}`, 'Write http://HOST:PORT.');
  }
  return url.origin + url.pathname.replace(/(\/mcp)?\/*$/, '');
}

/** One request, which rejects with an `ApiError` unless it succeeds or is aborted. `path` has no leading slash. */
export async function request<Answer extends Answered>(
  endpoint: Endpoint<Answer>,
  path: string,
  options: RequestOptions = {},
): Promise<Answer> {
  const token = await endpoint.token?.();
  let response = await exchange(endpoint, path, options, token);
  // A 401 comes before any work, so even a write is safe to send again.
  const renewed = token && response.status === 401 ? await endpoint.token?.(token) : token;
  if (renewed !== token) {
    // Read, so that its connection is free again.
    await refusalIn(response);
    response = await exchange(endpoint, path, options, renewed);
  }
  if (response.ok) return response;
  throw await refusalIn(response);
}

export async function requestJson<Reply>(endpoint: Endpoint, path: string, options?: RequestOptions): Promise<Reply> {
  const response = await request(endpoint, path, options);
  const reply = parseOrNull<Reply>(await orNoReply(response.text(), endpoint, options?.signal));
  if (reply === null) throw errorOf(response.status, null);
  return reply;
}

export async function refusalIn(response: Answered): Promise<ApiError> {
  const text = await response.text().catch(() => '');
  return errorOf(response.status, parseOrNull(text), response.headers.get('retry-after'));
}

/** Who the server takes the caller for, and its tools. It fails unless that is `tenant`, if one is given. */
export async function describe(
  endpoint: Endpoint,
  tenant: string | undefined,
  signal?: AbortSignal,
  toolsets?: readonly string[],
): Promise<Offer> {
  const path = toolsets ? `api/tools?toolsets=${toolsets.join()}` : 'api/tools';
  const offer = await requestJson<Offer>(endpoint, path, { signal, timeoutMs: DESCRIBE_TIMEOUT_MS });
  if (typeof offer.tenant !== 'string' || !Array.isArray(offer.tools)) throw errorOf(200, null);
  // A server that reads another header would quietly use the default tenant's data.
  if (tenant !== undefined && offer.tenant !== tenant) throw new WrongTenant(endpoint.url, offer.tenant, tenant);
  return offer;
}

export class WrongTenant extends ApiError {
  constructor(url: string, taken: string, meant: string) {
    super({
      code: 'forbidden',
      message: `The server at ${url} takes this caller for tenant "${taken}", not "${meant}".`,
      hint: 'Set tenantHeader to the header that the server reads. With a token, the token decides the tenant.',
    });
  }
}

function exchange<Answer extends Answered>(
  endpoint: Endpoint<Answer>,
  path: string,
  options: RequestOptions,
  token?: string,
): Promise<Answer> {
  const { body, signal, prefer = [], timeoutMs } = options;
  const headers = checked({
    ...endpoint.headers,
    ...(token && { authorization: `Bearer ${token}` }),
    ...(body !== undefined && { 'content-type': 'application/json' }),
    ...(prefer.length > 0 && { prefer: prefer.join(', ') }),
    ...options.headers,
  });
  // Taken out, since a browser's fetch refuses to be called as a method.
  const { url, fetch: send } = endpoint;
  const init: RequestInit = {
    ...(body === undefined ? { method: 'GET' } : { method: 'POST', body: exactJson(body) }),
    headers,
    // A redirect would carry the caller's headers elsewhere, and may turn a call into a GET.
    redirect: 'manual',
    signal: timeoutMs ? withTimeout(signal, timeoutMs) : signal,
  };
  return orNoReply(send(url ? `${url}/${path}` : path, init), endpoint, signal);
}

/** The error names only the header, since its value may be a secret. */
function checked(headers: Record<string, string>): Record<string, string> {
  for (const [name, value] of Object.entries(headers)) {
    if (/^[\w-]+$/.test(name) && /^[\t -~\x80-\xff]*$/.test(value)) continue;
    throw invalid(
      `Cannot send the header ${name}, which holds a character that HTTP forbids.`,
      'Check the tenant and the token.',
    );
  }
  return headers;
}

function withTimeout(signal: AbortSignal | undefined, milliseconds: number): AbortSignal {
  const timeout = AbortSignal.timeout(milliseconds);
  // Node collects a timeout that has no listener, and it then never fires.
  timeout.onabort = () => {};
  return signal ? AbortSignal.any([signal, timeout]) : timeout;
}

function orNoReply<Value>(reading: Promise<Value>, { url }: Endpoint, signal: AbortSignal | undefined): Promise<Value> {
  return reading.catch((cause: unknown) => {
    if (signal?.aborted) throw cause;
    const hint = 'Check the address, and that `cistern serve` runs there.';
    throw new NoReply(`No reply from Cistern at ${url}: ${reasonOf(cause)}`, hint, { cause });
  });
}
