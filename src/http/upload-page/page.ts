import { createHash } from 'node:crypto';
import { SCRIPT } from './script.ts';
import { STYLE } from './style.ts';

function hashOf(text: string): string {
  return `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
}

export const PAGE_HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  'content-security-policy': `default-src 'none'; script-src ${hashOf(SCRIPT)}; style-src ${hashOf(STYLE)}; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`,
  // The address is the credential.
  'referrer-policy': 'no-referrer',
  'cache-control': 'private, no-store',
  'x-content-type-options': 'nosniff',
};

export function dropPage(maxBytes: number): string {
  return page(`<h1>Send a file to your agent</h1>
<p>CSV, Excel, JSON, Parquet or Arrow. The agent can then keep it as a table.</p>
<label id="zone">
<input id="file" type="file" data-max-bytes="${maxBytes}">
<svg viewBox="0 0 24 24" aria-hidden="true"><path d="M12 16V4m-5 5 5-5 5 5M4 15v5h16v-5"/></svg>
<strong>Drop a file here</strong> <span>or choose one</span>
</label>
<div id="transfer" hidden>
<div class="line"><bdi id="name"></bdi><span id="amount"></span></div>
<progress id="bar" aria-labelledby="name"></progress>
</div>
<p id="status" role="status"></p>
<noscript><p>This page needs JavaScript.</p></noscript>
<script>${SCRIPT}</script>`);
}

export function endedPage(reason: string): string {
  const text = reason.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  return page(`<h1>${text}</h1>\n<p>To send a file, ask your agent for a new link.</p>`);
}

function page(body: string): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="robots" content="noindex">
<title>Send a file · Cistern</title>
<style>${STYLE}</style>
<main>
<p class="brand">Cistern</p>
${body}
</main>
</html>`;
}
