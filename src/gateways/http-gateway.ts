import { ApiError, NoReply } from '../client/errors.ts';
import { describe, type Endpoint, requestJson, WrongTenant } from '../client/transport.ts';
import { CisternError } from '../common/errors.ts';
import type { Drawing } from '../datasets/charts/chart.ts';
import { SECRET_HEADER } from '../identity/proxy.ts';
import { TOOLSETS } from '../settings/definitions.ts';
import { type CallOptions, type Gateway, noSuchTool } from '../tools/gateway.ts';
import type { Toolset } from '../tools/tool.ts';
import { ConnectionError, cancelled, fromApiError } from './errors.ts';
import { patientFetch } from './patient-fetch.ts';

export type Description = Awaited<ReturnType<Gateway['describe']>>;
export type ToolResult = Record<string, unknown>;

export interface Credentials extends Pick<Endpoint, 'token'> {
  tenant: string | undefined;
  tenantHeader: string;
  proxySecret: string | undefined;
}

/** The tools of the Cistern server at one address. A call is one request, which is neither retried nor followed. */
export class HttpGateway implements Gateway {
  readonly #endpoint: Endpoint;
  readonly #caller: Credentials;
  readonly #toolsets: readonly Toolset[] | undefined;
  #description: Description | undefined;

  /** With fewer `toolsets` than all, it is as if the server had no others. */
  constructor(url: string, caller: Credentials, toolsets: readonly Toolset[] = TOOLSETS) {
    this.#toolsets = TOOLSETS.every((toolset) => toolsets.includes(toolset)) ? undefined : toolsets;
    this.#caller = caller;
    this.#endpoint = { url, headers: identityHeaders(caller), token: caller.token, fetch: patientFetch };
  }

  async describe(signal?: AbortSignal): Promise<Description> {
    this.#description ??= await describe(this.#endpoint, this.#caller.tenant, signal, this.#toolsets).catch(
      (error: unknown) => {
        throw this.#explain(error, signal);
      },
    );
    return this.#description;
  }

  async call(name: string, args: unknown, signal?: AbortSignal, { only }: CallOptions = {}): Promise<ToolResult> {
    if (this.#caller.tenant !== undefined) await this.describe(signal);
    if (this.#toolsets) checkOffered(await this.describe(signal), name);
    const query = only ? `?only=${encodeURIComponent(only.join(','))}` : '';
    const path = `api/tools/${encodeURIComponent(name)}${query}`;
    return requestJson<ToolResult>(this.#endpoint, path, { body: args ?? {}, signal }).catch((error: unknown) => {
      if (signal?.aborted || !(error instanceof NoReply) || !error.mayHaveArrived || error.foreignStatus) {
        throw this.#explain(error, signal);
      }
      const hint = 'The call may have run. Check before you repeat a write.';
      throw new ConnectionError('outcome_unknown', error.message, hint);
    });
  }

  readChart(id: string, signal?: AbortSignal): Promise<Drawing> {
    const path = `api/charts/${encodeURIComponent(id)}`;
    return requestJson<Drawing>(this.#endpoint, path, { signal }).catch((error: unknown) => {
      throw this.#explain(error, signal);
    });
  }

  /** In the words of the command line. */
  #explain(error: unknown, signal: AbortSignal | undefined): unknown {
    if (signal?.aborted) return cancelled();
    if (error instanceof WrongTenant) {
      const hint = `The tenant was sent as ${this.#caller.tenantHeader}. Set --tenant-header to the header that the server reads. After \`cistern login\`, the token decides the tenant.`;
      return new CisternError(error.code, error.message, hint);
    }
    if (error instanceof ApiError && error.foreignStatus) {
      return new CisternError(
        'unavailable',
        `${this.#endpoint.url} did not answer as a Cistern server does (HTTP status ${error.foreignStatus}).`,
        'Give --url the address that `cistern serve` prints.',
      );
    }
    return error instanceof NoReply ? new ConnectionError(error.code, error.message, error.hint) : fromApiError(error);
  }
}

function checkOffered({ tools, beyond_scope: beyond }: Description, name: string): void {
  const names = [...tools.map((tool) => tool.name), ...beyond];
  if (!names.includes(name)) throw noSuchTool(name, names);
}

/** A server in proxy mode has no default tenant of its own. */
function identityHeaders({ tenant, tenantHeader, proxySecret }: Credentials): Record<string, string> {
  if (proxySecret !== undefined) return { [tenantHeader]: tenant ?? 'default', [SECRET_HEADER]: proxySecret };
  return tenant === undefined ? {} : { [tenantHeader]: tenant };
}
