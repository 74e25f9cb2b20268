import { createReadStream, createWriteStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { request } from 'undici';

/** Stores a file as a dataset, as an agent would, and gives the dataset. */
export async function uploadFile(call, name, path) {
  const { presigned_url: url, upload_handle: handle } = await call('start_large_upload', { name });
  const headers = { 'content-length': String((await stat(path)).size) };
  const body = createReadStream(path, { highWaterMark: 2 ** 20 });
  await (await bodyOf(request(url, { method: 'PUT', headers, body }))).dump();
  return call('remember_dataset', { name, source: { kind: 'upload_handle', handle } });
}

export async function download(url, path) {
  await pipeline(await bodyOf(request(url)), createWriteStream(path));
}

/** Reads a link to its end, keeps nothing, and gives the number of bytes. */
export async function drain(url) {
  let size = 0;
  for await (const chunk of await bodyOf(request(url))) size += chunk.length;
  return size;
}

export async function bodyOf(requesting) {
  const { statusCode, body } = await requesting;
  if (statusCode >= 300) throw new Error(`HTTP ${statusCode}: ${await body.text()}`);
  return body;
}
