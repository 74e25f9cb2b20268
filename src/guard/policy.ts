import { canonicalName, isDatasetName, NAME_RULE } from '../common/dataset-name.ts';
import type { Dialect } from '../common/dialect.ts';
import { DIALECT_NAMES } from '../common/dialect.ts';
import { CisternError } from '../common/errors.ts';
import { listNames, shorten } from '../common/text.ts';
import { equivalentCall } from './equivalents.ts';
import type { SqlFacts, TableReference } from './facts.ts';
import { GENERATORS, refusalOfFunction } from './functions.ts';
import { foldName } from './names.ts';

/** A table that the query reads, by its canonical name. Without `version` it is the latest. */
export interface TableRequest {
  schema?: string;
  name: string;
  version?: number;
}

/** One spelling for each version, so that the name in the text is the name of the view. */
const VERSION = /^[1-9]\d{0,14}$/;

/** The catalog views that some engine finds without a qualifier. */
const SYSTEM_TABLES = /^(?:duckdb|sqlite|pg|pragma)_/;

const CATALOG_HINT = 'list_memory lists your datasets, and inspect_dataset shows the columns of one.';
const FILE_HINT = 'To read a file, store it with remember_dataset and query it by name.';
const VERSION_HINT = 'Write a version in double quotes, as in "orders@3". Versions count from 1.';

const OTHER_SOURCES: Record<Dialect, string> = {
  duckdb: `these functions: ${GENERATORS.duckdb.join(', ')}`,
  trino: 'UNNEST, as in UNNEST(sequence(1, 10)) AS t(n)',
};

const COMMAND_HINTS: [commands: RegExp, hint: string][] = [
  [/^(?:CREATE|SELECT INTO)$/, 'To keep the result of a SELECT, use derive_dataset.'],
  [/^INSERT$/, 'To add rows, use remember_dataset or derive_dataset with mode "append", or "upsert" with key.'],
  [
    /^MERGE$/,
    'To update and add rows by key, use remember_dataset or derive_dataset with mode "upsert" and key. update_dataset deletes rows.',
  ],
  [/^UPDATE$/, 'To change cells, use update_dataset with set and where. A subquery there can read other datasets.'],
  [/^(?:DELETE|TRUNCATE)$/, 'To remove rows, use update_dataset with delete_where.'],
  [/^ALTER$/, 'To change columns, use update_dataset with add_columns, types, rename_columns or drop_columns.'],
  [/^DROP$/, 'To remove a dataset, use forget_dataset.'],
  [/^(?:COPY|EXPORT|IMPORT|ATTACH|LOAD)$/, `To get a file, use export_dataset. ${FILE_HINT}`],
  [/^(?:SHOW|PRAGMA|USE|DESCRIBE)$/, CATALOG_HINT],
];

/** Returns the tables that an acceptable query reads, and throws for any other. `schemas` are the allowed qualifiers, and `sql` only words a hint. */
export function judge(facts: SqlFacts, schemas: readonly string[], sql = ''): TableRequest[] {
  const { dialect, syntaxError } = facts;
  judgeStatement(facts, sql);
  judgeCalls(facts);
  const requests = facts.tables.map((table) => requestFor(dialect, table, schemas));
  if (syntaxError) throw new CisternError('sql_error', syntaxError.message, syntaxError.hint);
  if (facts.hasParameters) {
    throw new CisternError(
      'sql_error',
      `${DIALECT_NAMES[dialect]} SQL error: parameters such as ? and $1 have no values here.`,
      "Write each value into the text, as in WHERE status = 'paid'.",
    );
  }
  return [...new Map(requests.map((request) => [JSON.stringify(request), request])).values()];
}

/** For a name that the caller has no dataset of: refuses it if it is meant as a catalog view. */
export function refuseSystemTable(dialect: Dialect, name: string): void {
  if (SYSTEM_TABLES.test(foldName(name))) {
    throw refusal(dialect, `${quoted(name)} is no dataset of yours, and the engine's catalog is closed`, CATALOG_HINT);
  }
}

function judgeStatement({ dialect, statement, hasNestedComment, unknownNodes }: SqlFacts, sql: string): void {
  if (hasNestedComment) {
    throw refusal(
      dialect,
      'a comment opens inside another comment, and engines disagree on where it ends',
      'Remove the inner /*, or use -- comments.',
    );
  }
  if (statement === 'empty') throw refusal(dialect, 'the text holds no statement', 'Send one SELECT statement.');
  if (statement === 'multiple') {
    throw refusal(dialect, 'the text holds more than one statement', 'Send one SELECT at a time. WITH can name steps.');
  }
  if (statement === 'open_pivot') {
    throw refusal(
      dialect,
      'a PIVOT must list its values',
      "Find them with SELECT DISTINCT, then list them: PIVOT orders ON status IN ('paid', 'shipped') USING sum(total).",
    );
  }
  if (statement !== 'query') {
    const hint = COMMAND_HINTS.find(([commands]) => commands.test(statement.command))?.[1] ?? 'Send one plain SELECT.';
    const call = equivalentCall(sql);
    throw refusal(
      dialect,
      `only a SELECT can run here, not ${statement.command}`,
      call ? `${hint} This does the same: ${call}` : hint,
    );
  }
  if (unknownNodes.length > 0) {
    throw refusal(
      dialect,
      `it uses syntax that Cistern cannot check: ${unknownNodes.slice(0, 5).join(', ')}`,
      'Write that part of the query another way.',
    );
  }
}

function judgeCalls({ dialect, tableFunctions, functions, specialColumns }: SqlFacts): void {
  const source = tableFunctions.find((name) => !GENERATORS[dialect].includes(name));
  if (source !== undefined) {
    throw refusal(
      dialect,
      `the table function ${quoted(source)} is not allowed`,
      `FROM takes your datasets, subqueries and ${OTHER_SOURCES[dialect]}. ${FILE_HINT}`,
    );
  }
  for (const name of functions) {
    const reason = refusalOfFunction(name);
    if (reason) throw refusal(dialect, `the function ${quoted(name)} ${reason}`, `Leave it out. ${CATALOG_HINT}`);
  }
  const [special] = specialColumns;
  if (special !== undefined) {
    const hint = `If you mean a column of that name, ${wayToColumn(dialect, special)}.`;
    throw refusal(dialect, `${quoted(special)} shows the server or the session`, hint);
  }
}

function wayToColumn(dialect: Dialect, name: string): string {
  if (dialect === 'duckdb') return `put its table first, as in t.${name}`;
  if (name.startsWith('$')) return 'query the dataset that has it, and give an alias another name';
  return `write it in double quotes: "${name}"`;
}

function requestFor(dialect: Dialect, { parts, timeTravel }: TableReference, schemas: readonly string[]): TableRequest {
  const written = quoted(parts.join('.'));
  const qualifiers = parts.map(foldName);
  const [name = '', version, ...surplus] = (qualifiers.pop() ?? '').split('@');
  const [schema] = qualifiers;
  if (qualifiers.length > 1 || (schema !== undefined && !schemas.some((known) => foldName(known) === schema))) {
    const allowed = schemas.length > 0 ? `The only schemas are ${listNames(schemas)}. ` : '';
    throw refusal(
      dialect,
      `${written} is outside your memory`,
      `Name a dataset without a schema or catalog. ${allowed}${CATALOG_HINT}`,
    );
  }
  if (!isDatasetName(name)) {
    throw refusal(dialect, `${written} is not a dataset name`, `${NAME_RULE}. ${FILE_HINT}`);
  }
  if (timeTravel) throw refusal(dialect, `${written} has a time travel clause`, VERSION_HINT);
  if (surplus.length > 0 || (version !== undefined && !VERSION.test(version))) {
    throw refusal(dialect, `${written} does not name a version`, VERSION_HINT);
  }
  return requestOf(parts);
}

/** What an accepted name asks for. The engines bind by this too, so they read the very table that was checked. */
export function requestOf(parts: readonly string[]): TableRequest {
  const schema = parts.at(-2);
  const [name = '', version] = (parts.at(-1) ?? '').split('@');
  return {
    ...(schema !== undefined && { schema: foldName(schema) }),
    name: canonicalName(name),
    ...(version !== undefined && { version: Number(version) }),
  };
}

function quoted(name: string): string {
  return `"${shorten(name, 160)}"`;
}

function refusal(dialect: Dialect, cause: string, hint: string): CisternError {
  return new CisternError('sql_refused', `${DIALECT_NAMES[dialect]} SQL refused: ${cause}.`, hint);
}
