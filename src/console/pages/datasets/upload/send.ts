import type { UploadReply } from '../../../../sources/upload/uploads.ts';
import { ApiError, errorOf, UNREACHABLE } from '../../../api/request.ts';
import { type CallOptions, callTool } from '../../../api/tools.ts';
import { formatBytes } from '../../../format.ts';

/** Gives the upload's handle. It uses XMLHttpRequest because `fetch` does not report an upload's progress. */
export async function sendFile(file: File, { signal, report }: Required<CallOptions>): Promise<string> {
  const args = { name: file.name.replace(/\p{Cc}/gu, '').slice(0, 255), size_bytes: file.size };
  const { upload_handle: handle, browser_url: link } = await callTool<UploadReply>('start_large_upload', args, {
    signal,
  });
  const request = new XMLHttpRequest();
  // Relative to this page, which may have been reached by another name than the public URL.
  request.open('PUT', link.slice(link.lastIndexOf('/upload/') + 1));
  request.responseType = 'json';
  request.upload.onprogress = ({ loaded }) =>
    report({ stage: `Sent ${formatBytes(loaded)} of ${formatBytes(file.size)}`, percent: (100 * loaded) / file.size });

  const sending = new AbortController();
  signal.addEventListener('abort', () => request.abort(), { signal: sending.signal });
  addEventListener('beforeunload', (event) => event.preventDefault(), { signal: sending.signal });
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(file);
  });
  sending.abort();
  if (request.status === 200) return handle;
  throw request.status === 0 ? new ApiError(UNREACHABLE) : errorOf(request.status, request.response);
}
