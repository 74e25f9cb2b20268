/** The audit keeps the names of datasets and domains, and the shape of SQL, only until those are erased. */
import { sql } from 'kysely';
import { canonicalName } from '../common/dataset-name.ts';
import { mentionsName } from '../common/mentions.ts';
import type { Db, Tables } from '../registry/tables.ts';
import { redactFormat1 } from './audit-format-1.ts';
import { DESCRIBING, NAMING } from './audit-policy.ts';
import { LEFT_OUT, type RedactedArguments, type Redaction } from './redact.ts';

/** With `keepName`, only the dataset's past is erased. */
export type Erased = { dataset: string; keepName?: boolean } | { domain: string };

type Digest = Redaction['digest'];
type Row = Pick<Tables['audit'], 'id' | 'tool' | 'arguments' | 'outcome'>;

const PAGE_ROWS = 500;

export function without(erased: Erased, args: RedactedArguments, digest: Digest): RedactedArguments {
  if ('domain' in erased) {
    return args.domain === erased.domain ? { ...undescribed(args), domain: digest(erased.domain) } : args;
  }
  const { dataset, keepName } = erased;
  const isIt = (name: unknown): boolean => typeof name === 'string' && fullName(args, name) === dataset;
  const naming = NAMING.filter((key) => [args[key]].flat().some(isIt));
  const queried = [args.sql, args.delete_where].some((text) => mentionsName(String(text ?? ''), dataset));
  if (naming.length === 0 && !queried) return args;
  const kept = undescribed(args);
  for (const key of keepName ? [] : naming) {
    const value = args[key];
    kept[key] = Array.isArray(value) ? value.map((name) => (isIt(name) ? digest(dataset) : name)) : digest(dataset);
  }
  return kept;
}

/** Rewrites the tenant's records of it. A dataset is followed back through its renames. */
export async function eraseRecords(
  db: Db,
  tenantId: string,
  erased: Erased,
  digest: Digest,
  last?: string,
): Promise<void> {
  // JSON escapes, and each database's idea of lower case, leave only these characters sure to match. An i may be an İ.
  const name = 'domain' in erased ? erased.domain : erased.dataset.replace(/^scratch\./, '');
  const sure = /[^\Wi]+/i.exec(name)?.[0].toLowerCase() ?? '';
  const renames: { name: string; id: string }[] = [];
  await rewrite(db, tenantId, sql<boolean>`lower(arguments) like ${`%${sure}%`}`, last, (args, { id, outcome }) => {
    const renamed = 'dataset' in erased && outcome === 'ok' && canonicalName(String(args.rename)) === erased.dataset;
    if (renamed && args.rename !== undefined) renames.push({ name: canonicalName(String(args.name)), id });
    return without(erased, args, digest);
  });
  for (const { name, id } of renames) {
    if ('dataset' in erased && name !== erased.dataset && !name.startsWith('#')) {
      await eraseRecords(db, tenantId, { ...erased, dataset: name }, digest, id);
    }
  }
}

/** Rewrites the records of storage format 1, and says whether there were any. */
export function hashOldRecords(db: Db, tenantId: string, digest: Digest): Promise<boolean> {
  return rewrite(db, tenantId, sql<boolean>`hashed = 0`, undefined, (args, { tool, outcome }) =>
    redactFormat1(tool, args, { digest, failed: outcome !== 'ok' }),
  );
}

/**
 * Says whether any record matched. `change` returns the very same arguments to leave one alone, and `last` is the id
 * of the newest to look at.
 */
async function rewrite(
  db: Db,
  tenantId: string,
  condition: ReturnType<typeof sql<boolean>>,
  last: string | undefined,
  change: (args: RedactedArguments, row: Row) => RedactedArguments,
): Promise<boolean> {
  const matching = db
    .selectFrom('audit')
    .select(['id', 'tool', 'arguments', 'outcome'])
    .where('tenant_id', '=', tenantId)
    .where(condition)
    .$if(last !== undefined, (query) => query.where('id', '<=', last ?? ''))
    .orderBy('id')
    .limit(PAGE_ROWS);
  for (let after: string | undefined = ''; after !== undefined; ) {
    const rows: Row[] = await matching.where('id', '>', after).execute();
    if (rows.length === 0) return after !== '';
    await db.transaction().execute(async (tx) => {
      for (const row of rows) {
        const args = JSON.parse(row.arguments);
        const changed = change(args, row);
        if (changed === args) continue;
        const update = tx.updateTable('audit').set({ arguments: JSON.stringify(changed), hashed: 1 });
        await update.where((eb) => eb.and({ tenant_id: tenantId, id: row.id })).execute();
      }
    });
    after = rows[PAGE_ROWS - 1]?.id;
  }
  return true;
}

function undescribed(args: RedactedArguments): RedactedArguments {
  return Object.fromEntries(
    Object.entries(args).map(([key, value]) => [key, DESCRIBING.some((name) => name === key) ? LEFT_OUT : value]),
  );
}

function fullName({ target }: RedactedArguments, name: string): string {
  return canonicalName(target === 'scratch' && !/^scratch\./i.test(name) ? `scratch.${name}` : name);
}
