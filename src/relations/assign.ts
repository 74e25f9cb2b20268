import { CisternError } from '../common/errors.ts';
import { evolve, type SchemaChange } from '../schema/evolve.ts';
import type { Field, Schema } from '../schema/fields.ts';
import type { LocalTable } from '../schema/table.ts';
import { type Column, type ColumnType, MAX_DECIMAL_PRECISION, typeName } from '../schema/types.ts';
import { stageTable } from './copy.ts';
import { exactCast, isFloat, isNumber } from './exact-cast.ts';
import { notOneValue } from './limits.ts';
import { packed } from './nested-sql.ts';
import { type Note, toWarnings } from './notes.ts';
import type { RelationColumn, Workspace } from './relation.ts';
import { besideMatches, PLACE, rewriteFiles, type StagedRewrite, stageMatches } from './rewrite.ts';
import { scanNumbered, scanTable, tableRelation } from './scan.ts';
import { Prober, type Values } from './values.ts';
import type { FileLayout } from './write.ts';

export interface Assignment {
  /** The files that may hold the rows. */
  table: LocalTable & Schema & FileLayout;
  /** The columns by whose values stored rows are found. */
  keys: Field[];
  /** The columns to give values to. Those that the table lacks are added. */
  targets: string[];
  /** A row for each row to change: its values in `keys`, and then the new ones for `targets`. */
  found: LocalTable;
  rowCount: number;
}

export interface Assigned {
  schema: Schema;
  rewrites: StagedRewrite[];
  warnings: string[];
}

/** Writes the files that hold the found rows again, with their new values. */
export async function assignValues(workspace: Workspace, assignment: Assignment): Promise<Assigned> {
  const { table, keys, targets, found, rowCount } = assignment;
  const offered = new Prober(workspace, tableRelation(found), { repeatable: true }).columns().slice(keys.length);
  const [changes, notes]: [SchemaChange[], Note[]] = [[], []];
  for (const [index, values] of offered.entries()) {
    const name = targets[index] ?? '';
    const stored = table.columns.find((column) => column.name === name);
    const type = stored ? await typeToHold(stored, values, notes) : values.type;
    changes.push(stored ? { kind: 'retype', name, type } : { kind: 'add', column: { name, type } });
  }
  const schema = evolve(table, changes);
  const values = offered.map(({ type: from }, index) => {
    const { type } = schema.columns.find(({ name }) => name === targets[index]) as Field;
    return { name: `v${index}`, type, sql: exactCast(`new.c${keys.length + index}`, from, type) };
  });
  const matches = await stageMatches(workspace, await pairedRows(workspace, assignment), values);
  if (matches.rowCount !== rowCount) throw notOneValue();
  const layout = { ...table, ...schema };
  const rewrites = await rewriteFiles(workspace, layout, matches.runs, layout, (file, indexes) => ({
    from: besideMatches(file, indexes, matches),
    columns: schema.columns.map((column, index) => {
      const [old, at] = [`old.c${index}`, targets.indexOf(column.name)];
      return { ...column, sql: at === -1 ? old : `CASE WHEN new.position IS NULL THEN ${old} ELSE new.v${at} END` };
    }),
    warnings: [],
  }));
  return { schema, rewrites, warnings: toWarnings(notes) };
}

/**
 * Stored rows as `old`, each beside a found row as `new`. No expression can tell rows with equal keys apart, so those are
 * paired in order. Each still gets a value of its own from `uuid()` or `row_number()`.
 */
async function pairedRows(workspace: Workspace, { table, keys, found }: Assignment): Promise<string> {
  // SQL takes -0.0 for 0.0, though an expression may not.
  const keyOf = (side: string): string =>
    packed(keys.map(({ type }, index) => `${side}.c${index}${isFloat(type) ? '::VARCHAR' : ''}`));
  const [old, now] = [`${scanNumbered({ ...table, columns: keys })} AS old`, `${scanNumbered(found)} AS new`];
  const same = `${keyOf('old')} = ${keyOf('new')}`;

  // Where every row was found, they have often kept their order, which saves two sorts.
  const sideBySide = `${old} POSITIONAL JOIN ${now}`;
  const isOutOfStep = `old.position IS NULL OR new.position IS NULL OR NOT ${same}`;
  const [[outOfStep] = []] = await workspace.session.rows(`SELECT EXISTS (FROM ${sideBySide} WHERE ${isOutOfStep})`);
  if (!outOfStep) return `${sideBySide} WHERE ${same}`;

  // Each side is staged, since several sorts and joins in one statement run out of memory.
  const ranked = async (side: string, from: string, carried: RelationColumn[]): Promise<string> => {
    const rank = `row_number() OVER (PARTITION BY ${keyOf(side)} ORDER BY ${side}.file, ${side}.position)`;
    const columns: RelationColumn[] = [
      ...carried,
      { name: 'key', type: { kind: 'varbinary' }, sql: keyOf(side) },
      { name: 'rank', type: { kind: 'bigint' }, sql: rank },
    ];
    return `${scanTable(await stageTable(workspace, { from, columns, warnings: [] }))} AS ${side}`;
  };
  const values = found.columns.map(({ type }, index) => ({ name: `c${index}`, type, sql: `new.c${index}` }));
  const rankedOld = await ranked('old', `${old} SEMI JOIN ${now} ON ${same}`, PLACE);
  return `${rankedOld} JOIN ${await ranked('new', now, values.slice(keys.length))} USING (key, rank)`;
}

/** A column keeps its type, unless a number needs more digits before its point. */
async function typeToHold({ name, type }: Column, values: Values, notes: Note[]): Promise<ColumnType> {
  if (type.kind === 'unknown') return values.type;
  const kinds = [type.kind, values.type.kind];
  if (kinds.includes('timestamp') && kinds.includes('timestamptz')) {
    notes.push({ column: name, text: 'values without a time zone are taken as UTC' });
  }
  const code = isNumber(type) && values.type.kind === 'varchar' && (await values.findCode());
  let misfit = code || (await values.findMisfit(type));
  if (!misfit) return type;
  const wider = code ? undefined : await withMoreDigits(type, values);
  if (wider) misfit = await values.findMisfit(wider);
  if (wider && !misfit) {
    notes.push({ column: name, text: `widened from ${typeName(type)} to ${typeName(wider)}` });
    return wider;
  }
  throw new CisternError(
    'bad_data',
    `set, column "${name}": ${JSON.stringify(misfit?.text)} does not fit ${typeName(type)} exactly.`,
    'Nothing was written. Correct the value, round it, or first give the column another type with `types`.',
  );
}

async function withMoreDigits(type: ColumnType, values: Values): Promise<ColumnType | undefined> {
  if (type.kind === 'integer') return { kind: 'bigint' };
  if (type.kind !== 'decimal') return undefined;
  const precision = Math.min((await values.digits()).whole + type.scale, MAX_DECIMAL_PRECISION);
  return precision > type.precision ? { ...type, precision } : undefined;
}
