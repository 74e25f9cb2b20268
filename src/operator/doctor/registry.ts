import { existsSync } from 'node:fs';
import { Kysely } from 'kysely';
import { codeOf, messageOf } from '../../common/errors.ts';
import { folderLayout } from '../../folder/layout.ts';
import { readMeta } from '../../registry/meta.ts';
import { FORMAT_VERSION } from '../../registry/migrate.ts';
import { registryBackend } from '../../registry/open.ts';
import type { Db, Tables } from '../../registry/tables.ts';
import { type Check, type Examination, failed, ok } from './check.ts';

/** By the error codes of PostgreSQL and MySQL. */
const REMEDIES: [codes: RegExp, hint: string][] = [
  [/^(28...|ER_ACCESS_DENIED_ERROR)$/, 'Correct the user and the password in CISTERN_REGISTRY_URL, percent-encoded.'],
  [/^(3D000|ER_BAD_DB_ERROR|ER_NO_DB_ERROR)$/, 'Create the database, or correct its name in CISTERN_REGISTRY_URL.'],
  [
    /^(42501|ER_(DB|TABLE)ACCESS_DENIED_ERROR)$/,
    'Check that the database exists, and grant the user all rights on it.',
  ],
];

export const registryCheck: Check = {
  name: 'registry',
  async run(examination) {
    const { registryUrl } = examination.settings;
    const name = registryUrl ? withoutLogin(registryUrl) : 'The SQLite registry';
    const found = (await peekRegistry(examination))?.formatVersion;
    if (found === undefined) return ok(`${name} is empty. The first start lays it out.`);
    const message = `${name} has format version ${found}.`;
    if (found === FORMAT_VERSION) return ok(message);
    if (found < FORMAT_VERSION) return ok(`${message} The next start brings it to ${FORMAT_VERSION}.`);
    return failed(message, `Upgrade Cistern: this release reads only up to version ${FORMAT_VERSION}.`);
  },
  remedy(cause, { registryUrl, dataDir }) {
    if (!registryUrl) return `Let this user write to ${folderLayout(dataDir).registry}, or restore it from a backup.`;
    return (
      REMEDIES.find(([codes]) => codes.test(codeOf(cause) ?? ''))?.[1] ??
      'Start the database server, or correct the host, the port and the TLS options in CISTERN_REGISTRY_URL.'
    );
  },
};

/** Connects without migrating, which could lock a running older release out. Gives nothing for an empty registry. */
export async function peekRegistry({
  settings,
  closers,
}: Examination): Promise<{ db: Db; formatVersion: number } | undefined> {
  const file = folderLayout(settings.dataDir).registry;
  if (!settings.registryUrl && !existsSync(file)) return undefined;
  const db = new Kysely<Tables>({ dialect: (await registryBackend(settings, file)).dialect });
  closers.add(() => db.destroy());
  const version = await readMeta(db, 'format_version').catch(absentIfNoTable);
  return version === undefined ? undefined : { db, formatVersion: Number(version) };
}

function absentIfNoTable(error: unknown): undefined {
  const isMissing = ['42P01', 'ER_NO_SUCH_TABLE'].includes(codeOf(error) ?? '');
  if (!isMissing && !messageOf(error).includes('no such table')) throw error;
}

function withoutLogin(url: string): string {
  const { protocol, host, pathname } = new URL(url);
  return `${protocol}//${host}${pathname}`;
}
