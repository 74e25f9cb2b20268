import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { launch } from '../cli/processes.ts';

/** The official MCP client, as yet unknown to the issuer. `kept` holds its tokens, and the page that it last sent the user to. */
export function selfRegisteringClient(serverUrl, { url: redirectUrl = 'http://127.0.0.1/callback', state = '' } = {}) {
  const kept = {};
  const keep = (name) => (value) => {
    kept[name] = value;
  };
  const authProvider = {
    redirectUrl,
    clientMetadata: {
      redirect_uris: [redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      token_endpoint_auth_method: 'none',
    },
    state: () => state,
    clientInformation: () => kept.client,
    saveClientInformation: keep('client'),
    tokens: () => kept.tokens,
    saveTokens: keep('tokens'),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keep('verifier'),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keep('discovery'),
    redirectToAuthorization: keep('page'),
  };
  return {
    kept,
    newClient: () => new Client({ name: 'test', version: '1' }),
    newTransport: () => new StreamableHTTPClientTransport(new URL(`${serverUrl}/mcp`), { authProvider }),
  };
}

/** Runs `cistern login` to its end. `visit` plays the user, at the page that it prints. */
export async function logIn(folder, args, visit) {
  const { child, exited } = launch(folder, ['login', ...args]);
  const errors = text(child.stderr);
  let lastLine = '';
  for await (const line of createInterface(child.stdout)) {
    lastLine = line;
    if (line.startsWith('http')) await visit(line);
  }
  return { status: await exited, stderr: await errors, lastLine };
}
