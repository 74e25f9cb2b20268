import { isDeepStrictEqual } from 'node:util';
import { isNarrowed, mayUse } from '../common/access.ts';
import type { Call } from '../common/call.ts';
import { jsonBytes, takeWithin } from '../common/json.ts';
import { isoTime, shorten } from '../common/text.ts';
import type { Dataset } from '../registry/datasets.ts';
import { identOf } from '../registry/iceberg-catalog.ts';
import { type KnownParent, readChildren, readParents } from '../registry/lineage.ts';
import type { Db } from '../registry/tables.ts';
import { type Changed, referenceOf } from '../registry/versions.ts';
import { spellSortKey } from '../schema/shape.ts';
import { type Column, typeName } from '../schema/types.ts';
import type { CommitOutcome } from './commit.ts';
import { describeFreshness, type FreshnessReply, failureWarnings } from './freshness.ts';
import { describeSchemaChange } from './schema-change.ts';

/** A reply stays within 32 KB; the rest is room for the list of versions. */
export const DESCRIPTION_BYTES = 27_000;
const MOST_RELATIVES = 40;
const MOST_SQL_CHARACTERS = 4000;
const MOST_TYPE_CHARACTERS = 2000;
const WARNING_BYTES = 5000;

export type ColumnReply = { name: string; type: string; description: string | null };

export type DatasetReply = FreshnessReply & {
  tenant: string;
  name: string;
  label: string;
  table_ident: string;
  version: number;
  source: string;
  source_ref: string | null;
  schema: ColumnReply[];
  row_count: number;
  size_bytes: number;
  sort_by: string[];
  tags: string[];
  description: string | null;
  lineage: {
    parents: string[];
    children: string[];
    producing_sql: string | null;
    dialect: string | null;
    parent_versions: Record<string, number>;
  };
  stale: boolean;
  created_at: string;
  updated_at: string;
  /** Set for a scratch dataset. */
  expires_at: string | null;
  warnings: string[];
};

export type WriteReply = DatasetReply & { changed: Changed; schema_changed: boolean };

export const UNCHANGED: Changed = { inserted: 0, updated: 0, deleted: 0 };

export async function describeDataset(
  db: Db,
  dataset: Dataset,
  call: Call,
  notes: string[] = [],
): Promise<DatasetReply> {
  const { name, head } = dataset;
  const warnings = fewWarnings([...failureWarnings(dataset, call), ...notes]);
  const { namespace, table } = identOf(call.tenant.id, name);
  const reply: DatasetReply = {
    tenant: call.tenant.name,
    name,
    label: name,
    table_ident: `${namespace}.${table}`,
    version: head.version,
    source: head.origin.kind,
    source_ref: referenceOf(head.origin),
    schema: [],
    row_count: head.rowCount,
    size_bytes: head.sizeBytes,
    sort_by: head.traits.sortBy.map(spellSortKey),
    tags: dataset.tags,
    description: dataset.description,
    lineage: await describeLineage(db, dataset, warnings, call),
    stale: dataset.stale,
    ...describeFreshness(dataset, call),
    created_at: isoTime(dataset.createdAt),
    updated_at: isoTime(dataset.updatedAt),
    expires_at: dataset.expiresAt === null ? null : isoTime(dataset.expiresAt),
    warnings,
  };
  const schema = describeColumns(dataset, head.columns);
  reply.schema = takeWithin(schema, DESCRIPTION_BYTES - jsonBytes(reply));
  if (reply.schema.length < schema.length) warnings.push(moreColumns(0, reply.schema.length, schema.length));
  return reply;
}

export function fewWarnings(notes: string[]): string[] {
  const warnings = takeWithin(notes, WARNING_BYTES);
  if (warnings.length < notes.length) warnings.push(`${notes.length - warnings.length} more warnings are left out.`);
  return warnings;
}

/** The reply to a write. */
export async function describeChange(tx: Db, outcome: CommitOutcome, call: Call): Promise<WriteReply> {
  return describeWrite(tx, outcome, call, await columnWarnings(tx, outcome, call));
}

/** The same reply, with `notes` in the place of what it would say of the columns. */
export async function describeWrite(
  tx: Db,
  { change, before, after }: CommitOutcome,
  call: Call,
  notes: string[] = [],
): Promise<WriteReply> {
  const { update, warnings = [] } = change;
  const version = update?.kind === 'version' ? update : undefined;
  const reply = await describeDataset(tx, after, call, [...notes, ...warnings]);
  const schemaOf = (dataset: Dataset): ColumnReply[] => describeColumns(dataset, dataset.head.columns);
  return {
    ...reply,
    changed: version?.account.changed ?? UNCHANGED,
    schema_changed: !before || !isDeepStrictEqual(schemaOf(before), schemaOf(after)),
  };
}

/** How a write that replaced the rows changed the columns, and which dependents have yet to be rebuilt on them. */
export async function columnWarnings(
  db: Db,
  { change: { update }, before, after }: CommitOutcome,
  call: Call,
  replyName = after.name,
): Promise<string[]> {
  if (!before || update?.kind !== 'version' || update.keepsRows) return [];
  const waiting = (await readChildren(db, [after.id])).filter(({ pinned, stale }) => stale && !pinned);
  const name = after.name === replyName ? undefined : after.name;
  return describeSchemaChange(before.head, after.head, fewOf('dependents', waiting, [], call), name);
}

export function describeColumns({ columnDescriptions }: Dataset, columns: Column[]): ColumnReply[] {
  const descriptions = new Map(columnDescriptions);
  return columns.map(({ name, type }) => ({
    name,
    type: shorten(typeName(type), MOST_TYPE_CHARACTERS),
    description: descriptions.get(name) ?? null,
  }));
}

export function moreColumns(offset: number, shown: number, all: number, mode = 'schema'): string {
  return `Only ${shown} of ${all} columns fit in a reply. recall_dataset with mode "${mode}" and offset ${offset + shown} gives the next ones.`;
}

/** The names of the datasets that were derived from these. */
export async function dependentsOf(db: Db, datasets: Dataset[], warnings: string[], call: Call): Promise<string[]> {
  return fewOf(
    'dependents',
    await readChildren(
      db,
      datasets.map(({ id }) => id),
    ),
    warnings,
    call,
  );
}

async function describeLineage(
  db: Db,
  dataset: Dataset,
  warnings: string[],
  call: Call,
): Promise<DatasetReply['lineage']> {
  const { sql = null, dialect = null } = dataset.head.query ?? {};
  const parents = sql === null && !dataset.head.feed ? [] : await readParents(db, dataset.head);
  const names = fewOf('parents', parents, warnings, call);
  if (sql !== null && sql.length > MOST_SQL_CHARACTERS) warnings.push('Its SQL is shortened here, and kept whole.');
  // Where a query read a parent at several versions, the one that it follows comes last, and so counts.
  const versions = parents
    .toSorted((a, b) => Number(b.pinned) - Number(a.pinned))
    .flatMap(({ name, version }) => (version !== null && names.includes(name) ? [[name, version]] : []));
  return {
    parents: names,
    children: await dependentsOf(db, [dataset], warnings, call),
    producing_sql: sql && maySeeSql(dataset, parents, call) ? shorten(sql, MOST_SQL_CHARACTERS) : null,
    dialect,
    parent_versions: Object.fromEntries(versions),
  };
}

/** SQL tells of what it read. Where later writes changed the rows, it is an earlier version's. */
function maySeeSql({ head }: Dataset, parents: KnownParent[], { caller }: Call): boolean {
  if (!isNarrowed(caller)) return true;
  const readsPast = parents.some(({ id, pinned }) => id !== null && pinned);
  return (
    head.query?.reproducible === true &&
    head.stepCount === 0 &&
    !readsPast &&
    parents.every(({ name }) => mayUse(caller, name))
  );
}

export function fewOf(kind: string, relatives: { name: string }[], warnings: string[], call: Call): string[] {
  const names = [...new Set(relatives.map(({ name }) => name))].filter((name) => mayUse(call.caller, name)).sort();
  if (names.length > MOST_RELATIVES) warnings.push(`Only ${MOST_RELATIVES} of ${names.length} ${kind} are listed.`);
  return names.slice(0, MOST_RELATIVES);
}
