import { CisternError, messageOf, toCisternError } from '../../common/errors.ts';
import { escapePattern, listNames, nearest, shorten } from '../../common/text.ts';
import { locateExcerpt } from '../../guard/duckdb/excerpt.ts';
import { hintForFunction } from '../../guard/duckdb/habits.ts';
import { refusalOfFunction } from '../../guard/functions.ts';
import { describePosition } from '../../guard/tokens.ts';
import { fullDisk, isFullDisk } from '../../store/full-disk.ts';

export interface ErrorContext {
  /** The caller's own text. Without it, the error came from reading the caller's file. */
  sql?: string;
  /** Folders whose paths must not be shown. */
  hide: string[];
}

interface Wording {
  cause: string;
  hint: string;
}

/** The kinds are listed because JavaScript's errors, and those of other libraries, can look alike. */
const DUCKDB_ERROR = new RegExp(
  '^(?:Failed to [a-z ]+: |Invalid Input Error: Attempting to execute an unsuccessful .*\\nError: )?' +
    '(Binder|Catalog|Parser|Syntax|Conversion|Invalid Input|Invalid|Invalid [tT]ype|' +
    'Mismatch Type|Unknown Type|Out of Range|Divide by Zero|Decimal|Not implemented|Constraint|Expression|Executor|' +
    'Planner|Optimizer|Serialization|Object Size|Parameter Not (?:Resolved|Allowed)|Invalid Configuration|' +
    'Missing Extension|Extension Autoloading|Permission|Out of Memory|IO|INTERRUPT|Data Corruption) Error: ',
);

/** DuckDB ends a message with the line of the statement that it ran, which may be a wrapper. */
const EXCERPT = /\n\nLINE \d+: [^\n]*\n *\^+\s*$/;

const SETTINGS_ADVICE =
  /\b(?:SET|PRAGMA) \w+ ?(?:=|TO\b)|\b(?:INSTALL|LOAD) \w+;|\bsetting\b|duckdb\.org|\w=(?:true|false|-?\d)/;
const SYSTEM_NAME = /\b(?:duckdb|sqlite|pg|pragma)_\w+|\binformation_schema\b/;

/** Failures of the machine, as opposed to what DuckDB calls an I/O error when a file's content is wrong. */
const SYSTEM_FAILURE =
  /No space left|quota exceeded|Input\/output error|Too many open files|Permission denied|Read-only file system|File too large|No such file|No files found|(?:Cannot|Could not|Failed to) (?:open|write|fsync|create|remove|truncate)/i;

const CHECK_COLUMNS = 'DESCRIBE followed by a dataset name lists its columns and their types.';

/** Hints for causes that DuckDB words well enough itself. */
const HINTS: [cause: RegExp, hint: string][] = [
  [/must appear in the GROUP BY/, 'Add it to GROUP BY, wrap it in an aggregate such as any_value(), or GROUP BY ALL.'],
  [/WHERE clause cannot contain aggregates/, 'Filter on an aggregate with HAVING.'],
  [/clause cannot contain window functions/, 'Filter on a window function with QUALIFY.'],
  [/^Ambiguous reference/, 'Put the table or its alias before the column.'],
  [/^More than one row returned/, 'Aggregate in the subquery, add LIMIT 1 to it, or compare with IN.'],
  [/^Division by zero/, 'Divide by nullif(x, 0) to get NULL instead.'],
  [/^Unknown TimeZone/, "Name a zone as in the IANA database, such as 'Europe/Paris'."],
  [/^Overflow|value is out of range/, 'Cast to a wider type first, such as BIGINT, DECIMAL(38,2) or DOUBLE.'],
  [
    /field format|format specifier/,
    "For other date layouts use try_strptime(text, '%d/%m/%Y'): it gives NULL on a misfit.",
  ],
  [/^Could not convert|^Failed to cast/, 'TRY_CAST(x AS type) gives NULL for the values that do not fit.'],
  [/^Cannot (?:compare|mix) values/, `Cast one side, as in CAST(x AS DATE). ${CHECK_COLUMNS}`],
];

/** Words any error of a DuckDB call for the caller. The original stays as its cause, for the log. */
export function explainDuckdbError(error: unknown, { sql, hide }: ErrorContext): CisternError {
  if (error instanceof CisternError) return error;
  if (isFullDisk(error)) return fullDisk(error);
  const text = messageOf(error);
  const [prefix, kind] = DUCKDB_ERROR.exec(text) ?? [];
  if (prefix === undefined) return toCisternError(error);
  const options = { cause: error };
  const excerpt = EXCERPT.exec(text);
  const detail = hidePaths(text.slice(prefix.length, excerpt?.index), hide);

  if (kind === 'INTERRUPT')
    return new CisternError('cancelled', 'The call was cancelled.', 'Call again to retry.', options);
  if (kind === 'Out of Memory') {
    const resource = /offload|max_temp_directory_size/.test(detail) ? 'temporary disk space' : 'memory';
    const [subject, hint] =
      sql === undefined
        ? [
            'Reading the data',
            'Work on less at once: append a large file in parts, or edit fewer rows. The operator can raise CISTERN_MEMORY_MB.',
          ]
        : ['The DuckDB query', 'Filter earlier, select fewer columns, or store steps with derive_dataset.'];
    return new CisternError('limit_exceeded', `${subject} needs more ${resource} than a call may use.`, hint, options);
  }
  if (kind === 'IO' && (sql !== undefined || SYSTEM_FAILURE.test(detail))) {
    if (/No space left|quota exceeded/i.test(detail)) return fullDisk(error);
    const message = 'The server could not read or write a file.';
    return new CisternError('unavailable', message, 'Try again, and tell the operator if it goes on.', options);
  }
  if (kind === 'Permission') {
    // The guard lets no file name through, so this is Cistern's own mistake.
    return toCisternError(error);
  }
  if (sql === undefined) {
    const message = `The data could not be read: ${sentence(describeBadData(detail))}`;
    return new CisternError(
      'bad_data',
      message,
      'Check that the file is whole and well formed, and send it again.',
      options,
    );
  }
  const { cause, hint } = wordSqlError(detail);
  const whileBinding = kind === 'Binder' || kind === 'Catalog' || kind === 'Parser';
  const index = excerpt ? locateExcerpt(sql, excerpt[0], whileBinding) : undefined;
  const place = index === undefined ? '' : ` at ${describePosition(sql, index)}`;
  return new CisternError('sql_error', `DuckDB SQL error${place}: ${sentence(cause)}`, hint, options);
}

function wordSqlError(detail: string): Wording {
  const [firstLine = ''] = detail.split('\n', 1);
  const cause = withoutAdvice(firstLine);
  return (
    wordMissingColumn(detail) ??
    wordMissingEntry(detail) ??
    wordWrongArguments(detail) ?? {
      cause,
      hint: HINTS.find(([pattern]) => pattern.test(cause))?.[1] ?? `The dialect is DuckDB SQL. ${CHECK_COLUMNS}`,
    }
  );
}

function wordMissingColumn(detail: string): Wording | undefined {
  const candidates = [...(/\nCandidate \w+: (.*)/.exec(detail)?.[1] ?? '').matchAll(/"([^"]+)"/g)].map(
    ([, name = '']) => name,
  );
  const [, table] = /^Referenced table "(.*?)" not found/.exec(detail) ?? [];
  if (table !== undefined) {
    const known = candidates.length > 0 ? `FROM has ${listNames(candidates)}. ` : '';
    return { cause: `no table or alias "${table}" in FROM`, hint: `${known}A table with an alias goes by the alias.` };
  }
  const [, owner, member] = /^(?:Values list|Table) "(.*?)" does not have a column named "(.*?)"/.exec(detail) ?? [];
  const name = member ?? /^Referenced column "?(.*?)"? (?:was )?not found/.exec(detail)?.[1];
  if (name === undefined) return undefined;
  const match = nearest(name, candidates);
  const cause = `no column "${shorten(name, 128)}"${owner === undefined ? '' : ` in "${owner}"`}`;
  if (match !== undefined) return { cause: `${cause}; did you mean "${match}"?`, hint: CHECK_COLUMNS };
  const similar = candidates.length > 0 ? `The closest columns are ${listNames(candidates)}. ` : '';
  return { cause, hint: `${similar}Text goes in 'single quotes', and names in "double quotes". ${CHECK_COLUMNS}` };
}

function wordMissingEntry(detail: string): Wording | undefined {
  const [, entry, name] =
    /^([A-Za-z ]+) with name "?(.*?)"? (?:does not exist|is not in the catalog)/.exec(detail) ?? [];
  if (entry === undefined || name === undefined) return undefined;
  const noun = /function/i.test(entry) ? 'function' : entry.toLowerCase();
  const cause = `no ${noun} "${shorten(name, 128)}"`;
  // The engine's suggestion could be a system view, or a dataset that an earlier query bound.
  if (noun === 'table') return { cause, hint: 'list_memory lists your datasets.' };
  const habit = noun === 'function' ? hintForFunction(name) : undefined;
  if (habit) return { cause, hint: habit };
  const suggested = /\nDid you mean "(\w+)"/.exec(detail)?.[1];
  const match = suggested === undefined || refusalOfFunction(suggested) ? undefined : nearest(name, [suggested]);
  return {
    cause: match === undefined ? cause : `${cause}; did you mean "${match}"?`,
    hint: `Use DuckDB's built-in ${noun}s. Those of its json and icu extensions work too, and no others.`,
  };
}

function wordWrongArguments(detail: string): Wording | undefined {
  const macro = /^Macro "?(\w+)"?\(\) does not support/.exec(detail)?.[1];
  // A bare `user` that is no column ends here when the session shadows the built-in macro of that name.
  if (macro === 'user') return { cause: 'no column "user"', hint: CHECK_COLUMNS };
  if (macro !== undefined) {
    return { cause: `"${macro}" does not take these arguments`, hint: hintForFunction(macro) ?? acceptedForms(detail) };
  }
  const call = /^(?:No function matches|Could not choose a best candidate)[a-z ]+['"](.+?)\((.*)\)['"]\./.exec(detail);
  if (!call) return undefined;
  const [, name = '', types = ''] = call;
  const given = types.replaceAll('STRING_LITERAL', 'VARCHAR').replaceAll('INTEGER_LITERAL', 'INTEGER');
  const joinsText = name === '+' && given.includes('VARCHAR') ? 'Join text with ||. ' : '';
  const forms = /^\w/.test(name) ? ` ${acceptedForms(detail)}` : '';
  return {
    cause: `"${name}" does not take (${given})`,
    hint: hintForFunction(name) ?? `${joinsText}Cast an argument, as in CAST(x AS DOUBLE).${forms}`,
  };
}

function acceptedForms(detail: string): string {
  const forms = [...detail.matchAll(/^\t(.+\(.*\))(?: -> .*)?$/gm)].map(([, form = '']) => form.replace(', /)', ')'));
  return `It takes ${forms.slice(0, 6).join(', ')}${forms.length > 6 ? ' and more' : ''}.`;
}

/** Keeps what is wrong and where. The rest lists reader options, which the caller cannot set. */
function describeBadData(detail: string): string {
  const [facts = ''] = detail.split(/\n\s*\n|\n\s*(?:Possible (?:fixes|solutions?)|The search space|Try )/i, 1);
  const lines = facts.split('\n').filter((line) => line.trim() !== '' && !line.startsWith('Original Line:'));
  return lines
    .slice(0, 3)
    .map((line) => sentence(withoutAdvice(line.trim())))
    .join(' ');
}

/** The first sentence is the cause, and may quote any value of the caller's. */
function withoutAdvice(line: string): string {
  const [cause = '', ...rest] = line.split(/(?<=[.!?]) (?=[A-Z])/);
  const kept = rest.filter((each) => !SETTINGS_ADVICE.test(each) && !SYSTEM_NAME.test(each));
  return shorten([cause, ...kept].join(' '), 600);
}

function hidePaths(text: string, folders: readonly string[]): string {
  const spellings = folders.filter(Boolean).flatMap((folder) => [folder, folder.replaceAll('\\', '/')]);
  // The longest first, because one folder may lie inside another.
  return spellings
    .sort((a, b) => b.length - a.length)
    .reduce((shown, folder) => {
      const root = escapePattern(folder);
      return shown.replace(new RegExp(`(["'])${root}[^\\n]*?\\1|${root}[^\\s"',)]*`, 'g'), '<file>');
    }, text);
}

function sentence(text: string): string {
  return /[.?…]$/.test(text) ? text : `${text.replace(/[!:]$/, '')}.`;
}
