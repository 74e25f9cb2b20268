import { Agent, request } from 'undici';
import { CisternError, codeOf, messageOf } from '../common/errors.ts';
import { SECRET_HEADER } from '../identity/proxy.ts';
import type { CallOptions, Gateway } from '../tools/gateway.ts';
import { readFromHttp } from '../tools/presenter.ts';

export type Description = Awaited<ReturnType<Gateway['describe']>>;
export type ToolResult = Record<string, unknown>;

export interface Credentials {
  tenant: string | undefined;
  tenantHeader: string;
  proxySecret: string | undefined;
  /** The bearer token, if there is a login. Given one that the server refused, it tries to get another. */
  token?(refused?: string): Promise<string | undefined>;
}

/** The server limits a call's time. Node's own `fetch` would give up after 300 s, which a query may outlast. */
const PATIENT_AGENT = new Agent({ headersTimeout: 0, bodyTimeout: 0 });
const DESCRIBE_TIMEOUT_MS = 30_000;

/** Failures that come before any byte is sent. */
const NEVER_CONNECTED = new Set(['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'EHOSTUNREACH', 'UND_ERR_CONNECT_TIMEOUT']);

/** No reply came, as opposed to a reply that says no. */
export class ConnectionError extends CisternError {}

/** The tools of the Cistern server at one address. */
export class HttpGateway implements Gateway {
  readonly #url: string;
  readonly #caller: Credentials;
  #description: Description | undefined;

  constructor(url: string, caller: Credentials) {
    this.#url = url;
    this.#caller = caller;
  }

  async describe(signal?: AbortSignal): Promise<Description> {
    this.#description ??= this.#checked(await this.#send('/api/tools', undefined, signal));
    return this.#description;
  }

  async call(name: string, args: unknown, signal?: AbortSignal, { only }: CallOptions = {}): Promise<ToolResult> {
    if (this.#caller.tenant !== undefined) await this.describe(signal);
    const query = only ? `?only=${encodeURIComponent(only.join(','))}` : '';
    return this.#send(`/api/tools/${encodeURIComponent(name)}${query}`, JSON.stringify(args ?? {}), signal);
  }

  #checked(reply: ToolResult): Description {
    if (!isDescription(reply)) throw this.#notCistern('its reply lists no tools');
    const { tenant, tenantHeader } = this.#caller;
    // A server that reads another header would quietly use the default tenant's data.
    if (tenant !== undefined && reply.tenant !== tenant) {
      throw new CisternError(
        'forbidden',
        `The server at ${this.#url} takes this caller for tenant "${reply.tenant}", not "${tenant}".`,
        `The tenant was sent as ${tenantHeader}. Set --tenant-header to the header that the server reads. After \`cistern login\`, the token decides the tenant.`,
      );
    }
    return reply;
  }

  async #send(path: string, body: string | undefined, signal: AbortSignal | undefined): Promise<ToolResult> {
    const token = await this.#caller.token?.();
    const first = await this.#exchange(path, body, token, signal);
    // A 401 comes before any work, so even a write is safe to send again.
    const renewed = token && first.status === 401 ? await this.#caller.token?.(token) : token;
    const { status, text } = renewed === token ? first : await this.#exchange(path, body, renewed, signal);
    const ending = readFromHttp(status, text) ?? { error: this.#notCistern(`HTTP status ${status}`) };
    if ('error' in ending) throw ending.error;
    return ending.reply;
  }

  async #exchange(
    path: string,
    body: string | undefined,
    token: string | undefined,
    signal: AbortSignal | undefined,
  ): Promise<{ status: number; text: string }> {
    const isCall = body !== undefined;
    try {
      const response = await request(`${this.#url}${path}`, {
        dispatcher: PATIENT_AGENT,
        ...(isCall ? { method: 'POST', body } : { method: 'GET', headersTimeout: DESCRIBE_TIMEOUT_MS }),
        headers: {
          'content-type': 'application/json',
          authorization: token && `Bearer ${token}`,
          ...identityHeaders(this.#caller),
        },
        signal,
      });
      return { status: response.statusCode, text: await response.body.text() };
    } catch (error) {
      if (signal?.aborted) throw cancelled();
      if (codeOf(error) === 'UND_ERR_INVALID_ARG') {
        throw new CisternError('invalid_argument', `Cannot send the request: ${messageOf(error)}`, 'Check --tenant.');
      }
      throw this.#noReply(error, isCall && !NEVER_CONNECTED.has(codeOf(error) ?? ''));
    }
  }

  #noReply(cause: unknown, mayHaveRun: boolean): ConnectionError {
    const message = `No reply from Cistern at ${this.#url}: ${messageOf(cause) || codeOf(cause)}`;
    return mayHaveRun
      ? new ConnectionError('outcome_unknown', message, 'The call may have run. Check before you repeat a write.')
      : new ConnectionError('unavailable', message, 'Check the address, and that `cistern serve` runs there.');
  }

  #notCistern(reason: string): CisternError {
    return new CisternError(
      'unavailable',
      `${this.#url} did not answer as a Cistern server does (${reason}).`,
      'Give --url the address that `cistern serve` prints.',
    );
  }
}

/** A server in proxy mode has no default tenant of its own. */
function identityHeaders({ tenant, tenantHeader, proxySecret }: Credentials): Record<string, string | undefined> {
  if (proxySecret === undefined) return { [tenantHeader]: tenant };
  return { [tenantHeader]: tenant ?? 'default', [SECRET_HEADER]: proxySecret };
}

export function cancelled(): CisternError {
  return new CisternError('cancelled', 'The call was cancelled.', 'A write is either whole or absent: check which.');
}

function isDescription(reply: ToolResult): reply is ToolResult & Description {
  return typeof reply.tenant === 'string' && Array.isArray(reply.tools);
}
