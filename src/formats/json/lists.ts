import { CisternError } from '../../common/errors.ts';
import { shorten } from '../../common/text.ts';
import { checkColumnCount } from '../../relations/limits.ts';
import { uniqueNames } from '../../schema/names.ts';
import { SKIP_HINT, type SkippedRows } from '../bad-rows.ts';
import { type Cell, jsonText } from '../records/values.ts';
import type { ReadHints } from '../text/hints.ts';
import { isRowCount, labelsWarning, sideBySide } from './columns.ts';
import { columnName, isHeaderRow } from './names.ts';
import { type JsonNode, piecesIn } from './outline.ts';
import { parsePiece } from './parse.ts';
import type { JsonFile, Piece } from './pieces.ts';
import { freeName, type JsonRows, listPieces, recordsOf } from './rows.ts';
import type { JsonTable } from './shapes.ts';

interface Naming {
  names: string[];
  warnings: string[];
  /** Whether the first row gave them, where the file leaves that open. */
  header?: boolean;
}

const SHORT_ROWS = 'Rows with fewer values than there are columns were filled with nulls.';

/** The rows of a list of lists. */
export async function listRows(
  file: JsonFile,
  table: Extract<JsonTable, { shape: 'lists' }>,
  hints: ReadHints,
): Promise<JsonRows> {
  const naming = table.names ? await listedNames(file, table.names) : await ownNames(file, table.node, hints);
  const { names, header } = naming;
  const warnings = new Set(naming.warnings);

  function entries(piece: Piece, row: number): [string, unknown][] {
    const values = valuesOf(piece, row);
    if (values.length > names.length) {
      throw new CisternError(
        'bad_data',
        `Row ${row} has ${values.length} values, but there are ${names.length} columns.`,
        `Correct it and upload again. ${SKIP_HINT}`,
      );
    }
    if (values.length < names.length) warnings.add(SHORT_ROWS);
    return values.map((value, column) => [names[column] as string, value]);
  }

  const { index, node } = table;
  if (index && !(await isRowCount(file, index))) {
    const label = freeName('index', names);
    async function* labelled(nodes: JsonNode[]): AsyncIterable<Cell[]> {
      let row = 0;
      for await (const pairs of sideBySide(file, nodes)) {
        yield (pairs as [Piece, Piece][]).map(([key, piece]) => ({
          value: Object.fromEntries([[label, parsePiece(key)], ...entries(piece, ++row)]),
          row,
        }));
      }
    }
    return {
      names: [label, ...names],
      warnings: warnings.add(labelsWarning(label)),
      batches: () => labelled([index, node]),
    };
  }

  function record(piece: Piece, row: number): Cell | [] {
    if (header && row === 1) return [];
    const fields = entries(piece, row);
    if (fields.length === 0) warnings.add('Empty rows were skipped.');
    return fields.length === 0 ? [] : { value: Object.fromEntries(fields), row };
  }
  const batches = (skipped?: SkippedRows): AsyncIterable<Cell[]> => recordsOf(listPieces(file, node), record, skipped);
  return { names, warnings, batches, conventions: header === undefined ? undefined : { header } };
}

function valuesOf(piece: Piece, row: number): unknown[] {
  const value = parsePiece(piece);
  if (Array.isArray(value)) return value;
  const message = `Row ${row} is ${shorten(jsonText(value), 100)}, not a list as the first row is.`;
  throw new CisternError('bad_data', message, `Correct it and upload again. ${SKIP_HINT}`);
}

async function listedNames(file: JsonFile, list: JsonNode): Promise<Naming> {
  const given: string[] = [];
  for await (const pieces of piecesIn(file, list)) {
    for (const piece of pieces) given.push(columnName(parsePiece(piece)));
    checkColumnCount(given.length);
  }
  const { names, warnings } = uniqueNames(given);
  return { names, warnings: [`The column names were taken from "${shorten(list.path.join('.'), 128)}".`, ...warnings] };
}

async function ownNames(file: JsonFile, list: JsonNode, hints: ReadHints): Promise<Naming> {
  let first: unknown[] = [];
  for await (const [piece] of piecesIn(file, list)) {
    if (!piece) continue;
    first = valuesOf(piece, 1);
    break;
  }
  checkColumnCount(first.length);
  const say = (text: string): string[] => (hints.options?.header === undefined ? [`${text} (options.header).`] : []);
  if (isHeaderRow(first, hints)) {
    const { names, warnings } = uniqueNames(first.map((value) => columnName(value).trim()));
    return { names, header: true, warnings: [...say('The first row was read as column names'), ...warnings] };
  }
  if (hints.existing?.length === first.length) {
    const warnings = ["The rows have no column names, so their values were taken in the dataset's order."];
    return { names: hints.existing.map(({ name }) => name), header: false, warnings };
  }
  const { names } = uniqueNames(first.map(() => ''));
  return { names, header: false, warnings: say('The first row was read as data, so the columns are numbered') };
}
