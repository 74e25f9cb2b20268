import { type Kysely, Migrator, sql } from 'kysely';
import { REGISTRY_MIGRATIONS } from '../../migrations/registry/index.ts';
import type { MigrationSchema } from '../../migrations/registry/schema.ts';
import { CisternError } from '../common/errors.ts';
import { VERSION } from '../common/version.ts';
import type { RegistryBackend } from './backend.ts';
import { upgradeLineage } from './lineage-upgrade.ts';
import { readMeta, writeMeta } from './meta.ts';
import { upgradeSearchText } from './search-text.ts';
import type { Db } from './tables.ts';

export const FORMAT_VERSION = Object.keys(REGISTRY_MIGRATIONS).length;

/** Brings the registry to this release's format. A newer format is refused before anything is touched. */
export async function migrate(db: Db, backend: RegistryBackend): Promise<void> {
  await migrateSchema(db, backend, FORMAT_VERSION);
  // At every start, since the last one may have been cut off here.
  await upgradeLineage(db);
  await upgradeSearchText(db);
}

/** With an earlier `format`, it lays out the tables that a backup of that format fills. */
export async function migrateSchema(db: Db, backend: RegistryBackend, format: number): Promise<void> {
  // An empty database has no such table. Any other failure shows again in the first migration.
  const found = Number((await readMeta(db, 'format_version').catch(() => undefined)) ?? 0);
  if (found === format) return;
  if (!(found < FORMAT_VERSION)) {
    throw new CisternError(
      'unavailable',
      `The stored data has format version ${found}, but Cistern ${VERSION} reads only up to version ${FORMAT_VERSION}.`,
      'Upgrade Cistern. Nothing was changed.',
    );
  }
  const migrations = Object.entries(REGISTRY_MIGRATIONS).map(([name, up], index) => [
    name,
    {
      up: async (tx: Db): Promise<void> => {
        await up(migrationSchema(tx, backend));
        await writeMeta(tx, 'format_version', String(index + 1));
      },
    },
  ]);
  const provider = { getMigrations: async () => Object.fromEntries(migrations.slice(0, format)) };
  const { error } = await new Migrator({ db, provider }).migrateToLatest();
  if (error) throw error;
}

function migrationSchema(db: Db, backend: RegistryBackend): MigrationSchema {
  // Only PostgreSQL has IF NOT EXISTS for a column.
  const hasColumn = async (table: string, name: string): Promise<boolean> => {
    const nulls = sql`select * from (select 1 as one) as one_row left join ${sql.table(table)} on 1 = 0`;
    return Object.hasOwn((await nulls.execute(db)).rows[0] ?? {}, name);
  };
  return {
    createTable: (name, define) => define(db.schema.createTable(name).ifNotExists()).execute(),
    createIndex: async (table, columns) => {
      const index = db.schema.createIndex([table, 'by', ...columns].join('_'));
      // MySQL has no IF NOT EXISTS for an index.
      await index
        .on(table)
        .columns(columns)
        .execute()
        .catch((error: unknown) => backend.isDuplicate(error) || Promise.reject(error));
    },
    addColumn: async (table, name, type, define) => {
      if (!(await hasColumn(table, name))) await db.schema.alterTable(table).addColumn(name, type, define).execute();
    },
    renameColumn: async (table, from, to) => {
      if (await hasColumn(table, from)) await db.schema.alterTable(table).renameColumn(from, to).execute();
    },
    rows: <Shapes>() => db as unknown as Kysely<Shapes>,
    text: (length) => sql.raw(backend.textType(length)),
  };
}
