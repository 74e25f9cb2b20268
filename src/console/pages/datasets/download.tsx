import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ExportReply } from '../../../datasets/transfer/export.ts';
import { errorOf, NoReply } from '../../api/errors.ts';
import { ErrorNote, Note, Warnings } from '../../components/states.tsx';
import { formatBytes, formatCount } from '../../format.ts';

interface DownloadProps {
  file: ExportReply;
  writtenAt: number;
  /** Writes the file anew. */
  again?(): void;
}

/** The link to an export. A browser tells the page nothing of a download that fails, so the link is checked here. */
export function Download({ file, writtenAt, again }: DownloadProps): JSX.Element {
  const [error, setError] = useState<unknown>();
  const check = (click: Event): void => {
    if (Date.now() < writtenAt + file.expires_in_seconds * 1000) {
      checkLink(file.presigned_url).catch(setError);
    } else {
      click.preventDefault();
      setError('This link has expired.');
    }
  };
  if (error !== undefined) {
    const button = again && (
      <button type="button" onClick={again}>
        Write it again
      </button>
    );
    return <ErrorNote error={error} action={button} />;
  }
  const link = (
    <a class="button primary" href={file.presigned_url} download onClick={check}>
      Download
    </a>
  );
  return (
    <>
      <Note tone="good" action={link}>
        {formatCount(file.row_count, 'row')}, {formatBytes(file.size_bytes)}
      </Note>
      <Warnings warnings={file.warnings} />
    </>
  );
}

/** The content security policy lets the page ask only its own server, and not a bucket. */
async function checkLink(link: string): Promise<void> {
  if (new URL(link).origin !== location.origin) return;
  const response = await fetch(link, { headers: { prefer: 'reader=person' } }).catch(() =>
    Promise.reject(new NoReply()),
  );
  if (!response.ok) throw errorOf(response.status, await response.json().catch(() => null));
  await response.body?.cancel();
}
