import { createHash } from 'node:crypto';
import { SCRIPT } from './script.ts';
import { STYLE } from './style.ts';
import type { WaitingFile } from './waiting.ts';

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

const NEW_LINK = 'To send a file, ask your agent for a new link.';

const ENDINGS = {
  invalid: ['This link is not valid.', NEW_LINK],
  expired: ['This link has expired.', NEW_LINK],
  expiredWithFile: [
    'This link has expired.',
    'A file arrived in time, and is still waiting. Tell your agent that it is ready. To send another, ask for a new link.',
  ],
  used: [
    'This link has already been used.',
    `Your agent has stored its file, unless there was no room for it. ${NEW_LINK}`,
  ],
} as const;

export type LinkEnding = keyof typeof ENDINGS;

function escaped(text: string): string {
  return text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

export function dropPage(maxBytes: number, waiting?: WaitingFile): string {
  const arrived = waiting ? ` data-bytes="${waiting.sizeBytes}" data-name="${escaped(waiting.name ?? '')}"` : '';
  return page(`<h1>Send a file to your agent</h1>
<p>CSV, TSV, a workbook (.xlsx, .xls or .ods), JSON, NDJSON, Parquet or Arrow, also gzipped or in a zip.
The agent can then keep it as a table.</p>
<div role="status"><div id="waiting" hidden${arrived}>
<strong>A file has arrived, and is waiting</strong>
<div class="line"><bdi id="waiting-name"></bdi><span id="waiting-size"></span></div>
<p>Tell your agent that it is ready. Until the agent stores it, another file dropped here replaces it.</p>
</div></div>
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

export function endedPage(ending: LinkEnding): string {
  const [title, advice] = ENDINGS[ending];
  return page(`<h1>${title}</h1>\n<p>${advice}</p>`);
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
