import { CisternError } from '../../common/errors.ts';
import { quoteName } from '../../common/sql.ts';
import { didYouMean, escapePattern, listNames, shorten } from '../../common/text.ts';
import { isRegistry, isRegistryTable } from '../../registry/table-roles.ts';
import type { ConnectionSettings } from '../../settings/connections.ts';
import type { SourceDatabase, SourceTable } from './database.ts';

export interface NamedTable extends SourceTable {
  /** As callers name it. */
  shown: string;
}

/** The tables that the operator listed, in order. Those of a Cistern registry would show every tenant, so they never count. */
export async function listedTables(
  database: SourceDatabase,
  { tables: patterns = ['*'] }: ConnectionSettings,
): Promise<NamedTable[]> {
  const all = await database.listTables();
  const names = new Map<string, Set<string>>();
  for (const { schema, name } of all) names.set(schema, (names.get(schema) ?? new Set()).add(name));
  const registries = new Set([...names].flatMap(([schema, held]) => (isRegistry(held) ? schema : [])));
  const tests = patterns.map((pattern) => testFor(pattern, database));
  return all
    .filter((table) => tests.some((test) => test(table)))
    .filter(({ schema, name }) => !(registries.has(schema) && isRegistryTable(name)))
    .map((table) => ({ ...table, shown: `${quoted(table.schema)}.${quoted(table.name)}` }))
    .sort((a, b) => (a.shown < b.shown ? -1 : 1));
}

/** The caller's text is only ever compared. A table that is not listed is answered as one that does not exist. */
export function findTable(tables: NamedTable[], given: string, { defaultSchema }: SourceDatabase): NamedTable {
  const spellingsOf = ({ schema, name }: NamedTable): string[][] => {
    const own = [name, quoteName(name)];
    const full = [schema, quoteName(schema)].flatMap((start) => own.map((end) => `${start}.${end}`));
    return [full, schema === defaultSchema ? own : [], own];
  };
  const spelled = tables.map(spellingsOf);
  for (const fold of [String, (text: string): string => text.toLowerCase()]) {
    for (const rank of [0, 1, 2]) {
      const matches = tables.filter((_, at) => spelled[at]?.[rank]?.some((spelling) => fold(spelling) === fold(given)));
      const [first, second] = matches;
      if (first && !second) return first;
      if (!second) continue;
      const hint = `Name one of ${listNames(matches.map(({ shown }) => shown))}.`;
      throw new CisternError('invalid_argument', `Several tables are called "${shorten(given, 200)}".`, hint);
    }
  }
  const hint = `${didYouMean(
    given,
    tables.map(({ shown }) => shown),
  )}discover_reference_data lists the tables.`;
  throw new CisternError('not_found', `The connection has no table "${shorten(given, 200)}".`, hint);
}

/** The schema and the name are matched apart, so that `public.*` does not cover a schema named `public.x`. */
function testFor(pattern: string, { defaultSchema, spansSchemas }: SourceDatabase): (table: SourceTable) => boolean {
  const [, schemaPart, namePart = ''] = /^(?:("(?:[^"]|"")*"|[^."]*)\.)?(.*)$/s.exec(pattern) ?? [];
  const schemas = schemaPart ?? (pattern === '*' && spansSchemas ? '*' : quoteName(defaultSchema));
  const [schema, name] = [schemas, namePart].map((part) => {
    const exact = /^"(.*)"$/s.exec(part)?.[1]?.replaceAll('""', '"');
    const literal = escapePattern(exact ?? part);
    return new RegExp(`^${exact === undefined ? literal.replaceAll('\\*', '.*') : literal}$`, 's');
  }) as [RegExp, RegExp];
  return (table) => schema.test(table.schema) && name.test(table.name);
}

function quoted(name: string): string {
  return /[."]/.test(name) ? quoteName(name) : name;
}
