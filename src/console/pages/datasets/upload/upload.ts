import type { Progress } from '../../../../common/call.ts';
import type { UploadReply } from '../../../../sources/upload/uploads.ts';
import { errorOf, hasCode, NoReply } from '../../../api/errors.ts';
import type { Watching } from '../../../api/retry.ts';
import { callTool } from '../../../api/tools.ts';
import { formatBytes } from '../../../format.ts';
import { Store } from '../../../store.ts';

export type UploadSource = { kind: 'upload_handle'; handle: string };

interface Sending {
  handle: Promise<string>;
  controller: AbortController;
  waiting: number;
  sent?: boolean;
}

/** A file that is sent once, for its previews and its import alike. Sending stops when nothing waits for it. */
export class Upload extends Store<Progress> {
  readonly file: File;
  #sending?: Sending;

  constructor(file: File) {
    super({});
    this.file = file;
  }

  async source({ signal, report = () => {} }: Watching): Promise<UploadSource> {
    const sending = this.#sending ?? this.#start();
    const stopWatching = this.watch(report);
    const left = new Promise<never>((_, reject) => signal?.addEventListener('abort', () => reject(signal.reason)));
    sending.waiting += 1;
    try {
      const handle = await Promise.race([sending.handle, left]);
      sending.sent = true;
      return { kind: 'upload_handle', handle };
    } finally {
      stopWatching();
      sending.waiting -= 1;
      if (!sending.sent && sending.waiting === 0) {
        sending.controller.abort();
        this.#sending = undefined;
      }
    }
  }

  /** Once its handle has ended, the next use sends the file again. Doing so unasked could bring back what was purged. */
  async use<Value>(work: (source: UploadSource) => Promise<Value>, watching: Watching): Promise<Value> {
    const source = await this.source(watching);
    try {
      return await work(source);
    } catch (error) {
      if (hasCode(error, 'not_found')) this.#sending = undefined;
      throw error;
    }
  }

  #start(): Sending {
    const controller = new AbortController();
    const handle = send(this.file, { signal: controller.signal, report: (progress) => this.set(progress) });
    this.#sending = { handle, controller, waiting: 0 };
    return this.#sending;
  }
}

/** Gives the upload's handle. It uses XMLHttpRequest because `fetch` does not report an upload's progress. */
async function send(file: File, { signal, report }: Required<Watching>): Promise<string> {
  const args = { name: file.name.replace(/\p{Cc}/gu, '').slice(0, 255), size_bytes: file.size };
  const { upload_handle: handle, browser_url: link } = await callTool<UploadReply>('start_large_upload', args, {
    signal,
    report,
  })
    // No rows are in doubt: a link that nobody got only expires.
    .catch((error: unknown) => Promise.reject(hasCode(error, 'outcome_unknown') ? new NoReply() : error));
  signal.throwIfAborted();
  const request = new XMLHttpRequest();
  // Relative to this page, which may have been reached by another name than the public URL.
  request.open('PUT', link.slice(link.lastIndexOf('/upload/') + 1));
  request.setRequestHeader('prefer', 'reader=person');
  request.responseType = 'json';
  request.upload.onprogress = ({ loaded }) =>
    report({ stage: `Sent ${formatBytes(loaded)} of ${formatBytes(file.size)}`, percent: (100 * loaded) / file.size });
  signal.addEventListener('abort', () => request.abort());
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(file);
  });
  if (request.status === 200) return handle;
  throw request.status === 0 ? new NoReply('The file could not be sent.') : errorOf(request.status, request.response);
}
