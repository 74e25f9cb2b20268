import type { Client } from '@modelcontextprotocol/client';
import { CisternError } from '../../common/errors.ts';
import { jsonBytes } from '../../common/json.ts';

/** Plays the model's part: calls tools over MCP, moves files by link, and counts what it had to read. */
export class Agent {
  readonly #client: Client;
  readonly #stop: AbortSignal;
  calls = 0;
  replyBytes = 0;

  constructor(client: Client, stop: AbortSignal) {
    this.#client = client;
    this.#stop = stop;
  }

  async call<Reply>(name: string, args: Record<string, unknown>): Promise<Reply> {
    const result = await this.#client.callTool({ name, arguments: args }, { signal: this.#stop });
    const [first] = result.content;
    if (result.isError && first?.type === 'text') throw CisternError.fromJSON(JSON.parse(first.text));
    this.calls += 1;
    this.replyBytes += jsonBytes(result.structuredContent);
    return result.structuredContent as Reply;
  }

  async follow(link: string, request: RequestInit = {}): Promise<string> {
    const response = await fetch(link, { ...request, signal: this.#stop });
    const text = await response.text();
    if (!response.ok) throw new Error(`The link answered with status ${response.status}: ${text}`);
    return text;
  }
}
