/** Reads a source as one of a series: like the dataset's last file, into its columns, and only once. */

import type { Relation, Workspace } from '../../relations/relation.ts';
import type { Conventions, Imports } from '../../schema/imports.ts';
import { nameKey } from '../../schema/names.ts';
import { presentNames } from '../../schema/shape.ts';
import { type Encoded, readSource } from '../read.ts';
import type { ReadHints } from '../text/hints.ts';
import { checkRenames, renamed } from '../text/renames.ts';
import { compareColumns } from './columns.ts';
import { alreadyHeld, digestOf, hashFile, withFile } from './files.ts';

export interface ImportedRows {
  relation: Relation;
  /** Set where the source is a file. */
  imports?: Imports;
}

export async function importSource(workspace: Workspace, source: Encoded, given: ReadHints): Promise<ImportedRows> {
  const isFile = source.format === 'csv' || source.format === 'detect';
  const { null_values, first_year, totals } = (isFile && given.remembered) || {};
  const hints = {
    ...given,
    remembered: isFile ? given.remembered : undefined,
    options: { null_values, first_year, totals, ...given.options },
  };
  const { options, existing, formerNames = [], updates, heldFiles = [] } = hints;

  // Equal rows that are sent inline, such as a log's, may well be new ones.
  const [upload, ...others] = source.format === 'detect' ? source.paths : [];
  const hashing = upload !== undefined && others.length === 0 ? hashFile(upload) : undefined;
  const [{ conventions, part, ...read }, hash] = await Promise.all([readSource(workspace, source, hints), hashing]);
  const digest = hash && digestOf(hash, part);
  if (digest && heldFiles.includes(digest) && !updates && !options.again) throw alreadyHeld();

  const headers = read.columns.map(({ name }) => name);
  const names = renamed(headers, hints);
  checkRenames(headers, names, options.rename);
  const pairs = headers.map((header, index) => [header, names[index] as string] as const);
  const relation = {
    ...read,
    columns: read.columns.map((column, index) => ({ ...column, name: names[index] as string })),
  };
  if (!isFile) return { relation };

  const accepted = new Set(Object.values(options.rename ?? {}).map(nameKey));
  const offered = presentNames({ formerNames }, names).map((name, index) => ({
    ...(read.columns[index] as Relation['columns'][number]),
    name,
    header: headers[index] as string,
    accepted: accepted.has(nameKey(name)),
  }));
  const lacking = existing && !updates ? compareColumns(offered, existing, conventions?.header === true) : [];
  const changed = pairs.filter(([header, name]) => header !== name);
  const renames =
    changed.length > 0
      ? [
          `Headers were renamed: ${changed
            .slice(0, 8)
            .map(([header, name]) => `"${header}" to "${name}"`)
            .join(', ')} (options.rename).`,
        ]
      : [];
  return {
    relation: { ...relation, warnings: [...relation.warnings, ...renames, ...lacking] },
    imports: {
      conventions: nextConventions(hints, conventions, Object.fromEntries(changed)),
      files: digest ? withFile(heldFiles, digest) : heldFiles,
    },
  };
}

/** What this file did not show stays as it was, since a later one may need it. */
function nextConventions(
  { remembered, options = {} }: ReadHints,
  shown: Conventions = {},
  rename: Record<string, string>,
): Conventions {
  const { encoding, date_order, decimal_separator, null_values, first_year, totals } = options;
  const told = Object.entries({ encoding, date_order, decimal_separator, null_values, first_year, totals });
  const all = {
    ...remembered,
    ...shown,
    ...Object.fromEntries(told.filter(([, value]) => value !== undefined)),
    rename: { ...remembered?.rename, ...rename },
  };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
}
