import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { deployment } from './backend.ts';
import { headersFor } from './deployment.ts';

/** One HTTP exchange, with headers that `fetch` would not send as they are, such as Host. */
export async function exchange(url, { method = 'GET', headers = {}, body = undefined } = {}) {
  const { request } = new URL(url).protocol === 'https:' ? https : http;
  const [response] = await once(request(url, { method, headers, agent: false }).end(body), 'response');
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

export function postMcp(url, body, headers = {}) {
  const usual = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  return exchange(`${url}/mcp`, { method: 'POST', headers: { ...usual, ...headers }, body });
}

/** The JSON-RPC message of a reply, whether it came as JSON or as an event stream. */
export function messageOf(response) {
  return JSON.parse(/^data: (.+)$/m.exec(response.text)?.[1] ?? response.text);
}

/** Calls a tool with arguments given as JSON text, which can hold numbers that a JavaScript client would round. */
export async function callWithText(url, tenant, name, argumentsText) {
  const body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"${name}","arguments":${argumentsText}}}`;
  const headers = deployment ? headersFor(deployment, tenant) : { 'x-cistern-tenant': tenant };
  const { result } = messageOf(await postMcp(url, body, headers));
  return JSON.parse(result.content[0].text);
}
