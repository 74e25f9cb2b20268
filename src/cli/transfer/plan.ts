import { access, constants, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { nameFromWords } from '../../common/dataset-name.ts';
import { CisternError, codeOf } from '../../common/errors.ts';

/** One file, and where it goes. */
export interface PlannedUpload {
  path: string;
  name: string;
  mode: string | undefined;
}

/** Checks every file before any is sent. */
export async function planUploads(paths: string[], name?: string, mode?: string): Promise<PlannedUpload[]> {
  for (const path of paths) await checkFile(path);
  // Other modes, which merge, keep what the earlier files brought.
  const laterMode = startsAfresh(mode) ? 'append' : mode;
  if (name !== undefined) return paths.map((path, index) => ({ path, name, mode: index === 0 ? mode : laterMode }));
  const plan = paths.map((path) => ({ path, name: nameOfFile(path), mode }));
  const twin = plan.find((upload, index) => plan.findIndex((other) => other.name === upload.name) < index);
  if (!twin) return plan;
  throw new CisternError(
    'invalid_argument',
    `Two of the files would be named "${twin.name}".`,
    'Give --name to join them in one dataset, or upload them one by one.',
  );
}

function startsAfresh(mode: string | undefined): boolean {
  return mode === undefined || mode === 'create' || mode === 'replace';
}

/** A name that is ASCII but for its accents drops them, as in `cafe`. Any other keeps all its letters, as in `größe`. */
export function nameOfFile(path: string): string {
  const stem = basename(path)
    .toLowerCase()
    .replace(/(?<=.)\.[^.]+(\.gz)?$/, '');
  const unaccented = stem.normalize('NFKD').replace(/\p{M}/gu, '');
  const needsMore = /(?!\p{ASCII})[\p{L}\p{Nd}]/u.test(unaccented);
  const name = nameFromWords(needsMore ? stem : unaccented.replace(/[^a-z\d]/g, ' '));
  if (name) return name;
  throw new CisternError('invalid_argument', `No dataset name follows from ${path}.`, 'Give one with --name.');
}

async function checkFile(path: string): Promise<void> {
  await access(path, constants.R_OK).catch((error: unknown) => {
    const fault = codeOf(error) === 'ENOENT' ? 'does not exist' : 'cannot be read';
    throw new CisternError('invalid_argument', `${path} ${fault}.`, 'Check the path and its permissions.');
  });
  const found = await stat(path);
  if (!found.isFile()) {
    throw new CisternError('invalid_argument', `${path} is not a regular file.`, 'Name files, not folders or pipes.');
  }
  if (found.size === 0) throw new CisternError('bad_data', `${path} is empty.`, 'Leave it out.');
}
