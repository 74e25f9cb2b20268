import { CisternError } from '../common/errors.ts';
import { didYouMean, listNames } from '../common/text.ts';
import type { Dataset } from '../registry/datasets.ts';
import type { Version } from '../registry/versions.ts';
import { nameKey } from '../schema/names.ts';
import { pairColumns } from '../schema/shape.ts';
import type { Settings } from '../settings/settings.ts';
import { expiryOf } from './scratch.ts';

/** What is said of a dataset, as opposed to its rows. Whatever is left out stays as it is. */
export interface LabelChange {
  name?: string;
  tags?: string[];
  moreTags?: string[];
  description?: string;
  /** By column. Empty text removes one. */
  columnDescriptions?: Record<string, string>;
}

export function relabel(settings: Settings, dataset: Dataset, change: LabelChange): Dataset {
  const { name = dataset.name, tags = dataset.tags, moreTags = [], description = dataset.description } = change;
  const columns = dataset.head.columns.map((column) => column.name);
  const described = new Map(dataset.columnDescriptions);
  for (const [given, text] of Object.entries(change.columnDescriptions ?? {})) {
    const column = columns.find((known) => nameKey(known) === nameKey(given));
    if (column === undefined) {
      const hint = `${didYouMean(given, columns)}The columns are ${listNames(columns)}.`;
      throw new CisternError('invalid_argument', `"${dataset.name}" has no column "${given}".`, hint);
    }
    described.set(column, text);
  }
  return {
    ...dataset,
    name,
    tags: [...new Set([...tags, ...moreTags])],
    description: description || null,
    columnDescriptions: [...described].filter(([, text]) => text !== ''),
    expiresAt: expiryOf(settings, name),
  };
}

/**
 * The descriptions of columns, under the names that `next` gives them. That of a dropped column waits for a restore, but
 * does not pass to a column that is added to the same rows under its name.
 */
export function followColumns(
  { columnDescriptions, head }: Dataset,
  next: Version,
  keepsRows: boolean,
): Dataset['columnDescriptions'] {
  if (columnDescriptions.length === 0) return [];
  const pairs = pairColumns(head, next);
  const present = new Map(pairs.map(({ old, now }) => [old.name, now.name]));
  const taken = new Set(keepsRows ? next.columns.map(({ name }) => name) : present.values());
  return columnDescriptions.flatMap(([column, text]): Dataset['columnDescriptions'] =>
    present.has(column) || !taken.has(column) ? [[present.get(column) ?? column, text]] : [],
  );
}
