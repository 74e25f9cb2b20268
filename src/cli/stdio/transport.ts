import { EventEmitter, once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import {
  type JSONRPCMessage,
  ProtocolErrorCode,
  parseJSONRPCMessage,
  type Transport,
} from '@modelcontextprotocol/server';
import { CisternError } from '../../common/errors.ts';
import { parseExactJson } from '../../common/json.ts';
import { splitLines } from './lines.ts';

/** How long requests that came just before the end of input, as from a shell pipe, may take to be answered. */
const LAST_REPLIES_MS = 1500;

/** MCP over standard streams. The SDK's own transport rounds big numbers, and hangs up on a line over 10 MB. */
export class ExactStdioTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  onerror?: (error: Error) => void;

  readonly #input: Readable;
  readonly #output: Writable;
  readonly #unanswered = new Set<unknown>();
  readonly #events = new EventEmitter();
  readonly closed: Promise<unknown> = once(this.#events, 'closed');
  #open = true;

  constructor(input: Readable, output: Writable) {
    this.#input = input;
    this.#output = output;
  }

  async start(): Promise<void> {
    this.#output.once('error', () => this.close());
    this.#read()
      .catch((error: Error) => this.#open && this.onerror?.(error))
      .finally(() => this.close());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    await new Promise((resolve) => this.#output.write(`${JSON.stringify(message)}\n`, resolve));
    if (!('method' in message)) this.#settle(message.id);
  }

  async close(): Promise<void> {
    if (!this.#open) return;
    this.#open = false;
    this.#input.destroy();
    this.onclose?.();
    this.#events.emit('closed');
  }

  async #read(): Promise<void> {
    for await (const line of splitLines(this.#input.setEncoding('utf8'))) {
      if (line.trim() !== '') await this.#receive(line);
    }
    if (this.#unanswered.size === 0) return;
    await Promise.allSettled([once(this.#events, 'answered', { signal: AbortSignal.timeout(LAST_REPLIES_MS) })]);
  }

  async #receive(line: string): Promise<void> {
    let message: JSONRPCMessage;
    try {
      message = parseJSONRPCMessage(parseExactJson(line));
    } catch (error) {
      return this.send(refusalOf(line, error));
    }
    if ('method' in message && 'id' in message) this.#unanswered.add(message.id);
    if ('method' in message && message.method === 'notifications/cancelled') this.#settle(message.params?.requestId);
    this.onmessage?.(message);
  }

  #settle(id: unknown): void {
    if (this.#unanswered.delete(id) && this.#unanswered.size === 0) this.#events.emit('answered');
  }
}

function refusalOf(line: string, error: unknown): JSONRPCMessage {
  const code = error instanceof SyntaxError ? ProtocolErrorCode.ParseError : ProtocolErrorCode.InvalidRequest;
  if (!(error instanceof CisternError)) {
    return { jsonrpc: '2.0', error: { code, message: 'Each line must be one JSON-RPC message.' } };
  }
  // The line is JSON, but past a limit. Without its id, the client would wait for ever.
  return { jsonrpc: '2.0', id: JSON.parse(line).id, error: { code, message: error.message, data: error.toJSON() } };
}
