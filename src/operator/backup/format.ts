/** What a backup is made of. docs/backup.md describes the same, and a released format never changes. */

import { z } from 'zod';
import { TIER_MIGRATIONS } from '../../../migrations/clickhouse/index.ts';
import { TIER_TABLES } from '../../clickhouse/tables.ts';
import { CisternError } from '../../common/errors.ts';
import { FORMAT_VERSION } from '../../registry/migrate.ts';

export const FORMATS = { backup: 1, registry: FORMAT_VERSION, tiers: TIER_MIGRATIONS.length };

const id = z.string().regex(/^[\da-f]{24}$/);

/** The digest and size are of the content. `stored_bytes` is its size compressed. */
const BLOB = z.object({ sha256: z.string().regex(/^[\da-f]{64}$/), size_bytes: z.int(), stored_bytes: z.int() });

/** One line of a backup's index. */
export const ENTRY = z.discriminatedUnion('kind', [
  BLOB.extend({ kind: z.literal('rows'), table: z.string() }),
  BLOB.extend({ kind: z.literal('file'), key: z.string(), modified_at: z.number().optional() }),
  BLOB.extend({ kind: z.literal('tier'), tenant_id: id, table: z.enum(TIER_TABLES) }),
]);

export const MANIFEST = z.object({
  id: z.string(),
  created_at: z.iso.datetime(),
  cistern_version: z.string(),
  formats: z.object({ backup: z.int(), registry: z.int(), tiers: z.int() }),
  install_id: id,
  store_root: z.string(),
  tenants: z.int(),
  datasets: z.int(),
  reference_tables: z.int(),
  files: z.int(),
  tier_tables: z.int(),
  stored_bytes: z.int(),
  index: BLOB,
});

export type Blob = z.infer<typeof BLOB>;
export type Entry = z.infer<typeof ENTRY>;
export type FileEntry = Extract<Entry, { kind: 'file' }>;
export type BackupManifest = z.infer<typeof MANIFEST>;

export function damaged(key: string, fault: string, cause?: unknown): CisternError {
  return new CisternError(
    'bad_data',
    `The backup is damaged: ${key} ${fault}.`,
    'Use another backup: `cistern backup --list` shows them. Delete that file, so that the next backup does not rely on it.',
    { cause },
  );
}
