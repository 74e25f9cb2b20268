import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { request } from 'undici';

/** Gives the number of bytes sent. */
export async function putFile(url, path) {
  const { size } = await stat(path);
  const headers = { 'content-length': String(size) };
  await (await bodyOf(request(url, { method: 'PUT', headers, body: createReadStream(path) }))).dump();
  return size;
}

/** Reads a link to its end, keeps nothing, and gives the number of bytes. */
export async function drain(url) {
  let size = 0;
  for await (const chunk of await bodyOf(request(url))) size += chunk.length;
  return size;
}

async function bodyOf(requesting) {
  const { statusCode, body } = await requesting;
  if (statusCode >= 300) throw new Error(`HTTP ${statusCode}: ${await body.text()}`);
  return body;
}
